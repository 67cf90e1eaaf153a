"""The form in which k-means sees the coordinates, chosen for each K."""

from collections.abc import Callable, Sequence
from itertools import combinations

import numpy as np

from omicsnet.cluster.gaps import measure_valley
from omicsnet.cluster.kmeans import PointSet, settle, within_squares
from omicsnet.stats.arrays import Floats, Ints

Lens = Callable[[Floats], Floats]

_STARTS = 50
_CLEARLY_TIGHTER = 0.05
# Axes with less than this share of the largest variance are not raised to its level.
_FAINT = 0.15
_GAP_SCORE = 1.5


def plain(coordinates: Floats) -> Floats:
    return coordinates


def directions(coordinates: Floats) -> Floats:
    """Each patient at unit length: blind to outliers and to purity, and so the steadiest."""
    centred = coordinates - coordinates.mean(axis=0)
    unit: Floats = centred / np.linalg.norm(centred, axis=1, keepdims=True).clip(min=1e-12)
    return unit


def equalised(coordinates: Floats) -> Floats:
    """Every sizeable axis at one variance, so that a strong gradient cannot hide a gap."""
    variances = coordinates.var(axis=0)
    level: Floats = coordinates / np.sqrt(variances.clip(min=_FAINT * variances.max() + 1e-12))
    return level


def choose_lenses(
    coordinates: Floats, ks: Sequence[int], min_share: float, seed: int
) -> dict[int, Lens]:
    """Take directions, unless another lens finds a plainly better partition.

    Directions cannot see a group at the centre: plain coordinates win where they are clearly
    tighter. Equalised axes win where they alone leave gaps between all groups.
    """
    points = {
        lens: PointSet.from_coordinates(lens(coordinates))
        for lens in (plain, directions, equalised)
    }
    chosen: dict[int, Lens] = {}
    for k in ks:
        found = {
            lens: each.best_partition(k, seed=seed, starts=_STARTS) for lens, each in points.items()
        }
        found[directions] = settle(coordinates, found[directions])
        large = {lens: np.bincount(v).min() >= min_share * len(v) for lens, v in found.items()}
        squares = {lens: within_squares(coordinates, labels) for lens, labels in found.items()}
        tighter = squares[plain] < (1 - _CLEARLY_TIGHTER) * squares[directions]
        chosen[k] = plain if tighter and large[plain] else directions
        rival = large[equalised] and _all_apart(coordinates, found[equalised])
        if rival and not _all_apart(coordinates, found[chosen[k]]):
            chosen[k] = equalised
    return chosen


def _all_apart(coordinates: Floats, labels: Ints) -> bool:
    for pair in combinations(range(labels.max() + 1), 2):
        rows = np.isin(labels, pair)
        if measure_valley(coordinates[rows], labels[rows] == pair[1]).score < _GAP_SCORE:
            return False
    return True
