"""The form in which k-means sees the coordinates, chosen for each K."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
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


@dataclass(frozen=True)
class Plan:
    lens: Lens = plain
    # The best of many runs through that lens, if it leaves gaps between all its groups.
    gapped: Ints | None = None

    @property
    def starts(self) -> int:
        """Runs per draw. Where true groups exist, a single run too often misses them."""
        return 1 if self.gapped is None else 5

    def finish(self, coordinates: Floats, consensus: Ints) -> Ints:
        """Settle the borders of groups found by direction, and never trade gaps for slices."""
        labels = settle(coordinates, consensus) if self.lens is directions else consensus
        return labels if self.gapped is None or _all_apart(coordinates, labels) else self.gapped


def make_plans(
    coordinates: Floats, ks: Sequence[int], min_share: float, seed: int
) -> dict[int, Plan]:
    """Take directions, unless another lens finds a plainly better partition.

    Directions cannot see a group at the centre: plain coordinates win where they are clearly
    tighter. Equalised axes win where they alone leave gaps between all groups.
    """
    lenses = (plain, directions, equalised)
    points = {lens: PointSet.from_coordinates(lens(coordinates)) for lens in lenses}
    plans = {}
    for k in ks:
        found = {lens: points[lens].best_partition(k, seed=seed, starts=_STARTS) for lens in lenses}
        found[directions] = settle(coordinates, found[directions])
        large = {lens: np.bincount(v).min() >= min_share * len(v) for lens, v in found.items()}
        squares = {lens: within_squares(coordinates, labels) for lens, labels in found.items()}
        tighter = squares[plain] < (1 - _CLEARLY_TIGHTER) * squares[directions]
        usual = plain if tighter and large[plain] else directions
        gapped = (
            Plan(lens, found[lens])
            for lens in (usual, equalised)
            if large[lens] and _all_apart(coordinates, found[lens])
        )
        plans[k] = next(gapped, Plan(usual))
    return plans


def _all_apart(coordinates: Floats, labels: Ints) -> bool:
    for pair in combinations(range(labels.max() + 1), 2):
        rows = np.isin(labels, pair)
        if measure_valley(coordinates[rows], labels[rows] == pair[1]).score < _GAP_SCORE:
            return False
    return True
