"""Named groups: their numbers, and folds that keep their shares."""

import numpy as np
import pandas as pd

from omicsnet.stats.arrays import Ints
from omicsnet.stats.order import natural_order


def encode(labels: pd.Series) -> tuple[Ints, list[str]]:
    """Number the labels from 0 in natural order; a missing one is -1. Return the names too."""
    names = natural_order(labels.dropna())
    return pd.Categorical(labels, names).codes.astype(np.int64), names


def stratified_folds(groups: Ints, folds: int, seed: int) -> Ints:
    """Return each patient's fold, with every group dealt out as evenly as it can be."""
    order = np.lexsort((np.random.default_rng(seed).random(len(groups)), groups))
    return np.argsort(order) % folds


def adjusted_rand(first: pd.Series | Ints, second: pd.Series | Ints) -> float:
    """Return the adjusted Rand index of Hubert and Arabie (1985).

    scikit-learn's spends 2 ms on checking its input, and choosing K asks for a thousand.
    """
    (rows, _), (columns, names) = pd.factorize(first), pd.factorize(second)
    both, left, right, pairs = (
        float((counts * (counts - 1)).sum())
        for counts in (
            *map(np.bincount, (rows * len(names) + columns, rows, columns)),
            np.array([len(rows)]),
        )
    )
    expected = left * right / max(pairs, 1)
    room = (left + right) / 2 - expected
    return (both - expected) / room if room else 1.0
