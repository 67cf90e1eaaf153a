"""The form in which k-means sees the coordinates, chosen for each K."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from omicsnet.cluster.gaps import measure_valley
from omicsnet.cluster.kmeans import PointSet, settle
from omicsnet.stats.arrays import Floats, Ints

Lens = Callable[[Floats], Floats]

# With ten groups, about one random start in fifty finds them all.
_STARTS = 50
# Axes with less than this share of the largest variance are mostly noise, and are not raised.
_FAINT = 0.15
# A valley this deep, and a standard error clear of level, earns a lens its place. Unlike a
# p-value, depth is the same in a refit to fewer patients.
_DEEP = 0.6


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


def settled(lens: Lens, coordinates: Floats, labels: Ints) -> Ints:
    """Groups that were found by direction get their borders from the coordinates themselves."""
    return settle(coordinates, labels) if lens is directions else labels


@dataclass(frozen=True)
class Plan:
    lens: Lens = plain
    # The best of many runs through that lens, and whether it leaves gaps between all its groups.
    best: Ints | None = None
    gapped: bool = False

    @property
    def starts(self) -> int:
        """Runs per draw. Where true groups exist, a single run too often misses them."""
        return 5 if self.gapped else 1

    def finish(self, coordinates: Floats, consensus: Ints) -> Ints:
        """Never trade gaps for slices."""
        labels = settled(self.lens, coordinates, consensus)
        lost = self.gapped and not _all_apart(coordinates, labels)
        return self.best if lost and self.best is not None else labels


def make_plans(
    coordinates: Floats, ks: Sequence[int], min_share: float, seed: int
) -> dict[int, Plan]:
    """Take the first lens whose best partition leaves gaps between all its groups; else directions.

    Directions cannot see a group at the centre, nor plain coordinates one under a gradient.
    """
    points = {v: PointSet.from_coordinates(v(coordinates)) for v in (directions, plain, equalised)}
    plans = {}
    for k in ks:
        found = {
            lens: settled(lens, coordinates, each.best_partition(k, seed=seed, starts=_STARTS))
            for lens, each in points.items()
        }
        gapped = (
            Plan(lens, labels, gapped=True)
            for lens, labels in found.items()
            if np.bincount(labels).min() >= min_share * len(labels)
            and _all_apart(coordinates, labels)
        )
        plans[k] = next(gapped, Plan(directions, found[directions]))
    return plans


def _all_apart(coordinates: Floats, labels: Ints) -> bool:
    for pair in combinations(range(labels.max() + 1), 2):
        rows = np.isin(labels, pair)
        valley = measure_valley(coordinates[rows], labels[rows] == pair[1])
        if valley.depth < _DEEP or valley.score < 1:
            return False
    return True
