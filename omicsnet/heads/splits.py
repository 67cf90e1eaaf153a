"""Stratified splits of patients that leave every class, however small, something to learn from."""

import numpy as np

from omicsnet.stats.arrays import Bools, Floats, Ints
from omicsnet.stats.categories import stratified_folds


def _shuffled_ranks(target: Ints, generator: np.random.Generator) -> tuple[Ints, Ints]:
    """Return each patient's place in a random order of their class, and that class's size."""
    order = np.lexsort((generator.random(len(target)), target))
    sizes = np.bincount(target)
    places = np.argsort(order) - (np.cumsum(sizes) - sizes)[target]
    return places, sizes[target]


def _positions(target: Ints, generator: np.random.Generator) -> tuple[Floats, Ints]:
    """Spread each class evenly over [0, 1), in a random order."""
    places, sizes = _shuffled_ranks(target, generator)
    return (places + generator.random(int(target.max()) + 1)[target]) / sizes, sizes


def held_out_sets(target: Ints, share: float, count: int, generator: np.random.Generator) -> Bools:
    """Return `count` sets of test patients, as far apart as their share allows.

    Classes of one or two patients are never tested.
    """
    positions, sizes = _positions(target, generator)
    starts = np.arange(count)[:, None] / count
    return np.asarray(((positions - starts) % 1 < share) & (sizes > 2))


def divide(target: Ints, share: float, generator: np.random.Generator) -> tuple[Bools, Bools]:
    """Return `share` of the patients, and the rest. A class of one is in both."""
    places, sizes = _shuffled_ranks(target, generator)
    first = places < np.clip(np.round(share * sizes), 1, np.maximum(sizes - 1, 1))
    return first, ~first | (sizes == 1)


def cross_validation(target: Ints, folds: int, seed: int) -> tuple[Bools, Bools]:
    """Return who trains, and who is held out, in each fold. A class of one always trains."""
    held = stratified_folds(target, folds, seed) == np.arange(min(folds, len(target)))[:, None]
    return ~held | (np.bincount(target)[target] == 1), held


def sample(target: Ints, limit: int, generator: np.random.Generator) -> Bools:
    """Keep about `limit` patients in their classes' proportions, and up to 20 of any class."""
    places, sizes = _shuffled_ranks(target, generator)
    return np.asarray(places < np.maximum(sizes * limit / len(target), 20))
