"""The form in which k-means sees the coordinates, chosen for each K."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.special import ndtri

from omicsnet.cluster.gaps import measure_valley
from omicsnet.cluster.kmeans import PointSet, settle, within_squares
from omicsnet.parallel import in_threads
from omicsnet.settings.cluster import ClusterSettings
from omicsnet.stats.arrays import Floats, Ints

View = Callable[[Floats], Floats]

# With ten groups, about one random start in fifty finds them all.
_STARTS = 50
# Axes with less than this share of the largest variance are mostly noise, and are not raised.
_FAINT = 0.15


def plain(coordinates: Floats) -> Floats:
    """The coordinates as they are."""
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


VIEWS: dict[str, View] = {"directions": directions, "plain": plain, "equalised": equalised}


def settled(view: View, coordinates: Floats, labels: Ints) -> Ints:
    """Groups that were found by direction get their borders from the coordinates themselves."""
    return settle(coordinates, labels) if view is directions else labels


@dataclass(frozen=True)
class Plan:
    """How to cluster at one K."""

    view: View = plain
    # The best of many runs through that view, and whether it leaves gaps between all its groups.
    best: Ints | None = None
    gapped: bool = False

    @property
    def starts(self) -> int:
        """Runs per draw. Where true groups exist, a single run too often misses them."""
        return 5 if self.gapped else 1

    def finish(self, coordinates: Floats, consensus: Ints) -> Ints:
        """Never trade gaps for slices."""
        labels = settled(self.view, coordinates, consensus)
        lost = self.gapped and not _all_apart(coordinates, labels)
        return self.best if lost and self.best is not None else labels


def make_plans(
    coordinates: Floats, ks: Sequence[int], settings: ClusterSettings, seed: int
) -> dict[int, Plan]:
    """Take the tightest partition that leaves gaps between all its groups; else the usual view.

    Directions cannot see a group at the centre, nor plain coordinates one under a gradient.
    """
    points = {v: PointSet.from_coordinates(v(coordinates)) for v in VIEWS.values()}
    usual = VIEWS[settings.view]

    def plan(k: int) -> Plan:
        found = {
            view: settled(view, coordinates, each.best_partition(k, seed=seed, starts=_STARTS))
            for view, each in points.items()
        }
        gapped = (
            Plan(view, labels, gapped=True)
            for view, labels in sorted(
                found.items(), key=lambda item: within_squares(coordinates, item[1])
            )
            if np.bincount(labels).min() >= settings.min_share * len(labels)
            and _all_apart(coordinates, labels)
        )
        return next(gapped, Plan(usual, found[usual]))

    return dict(zip(ks, in_threads(plan, ks), strict=True))


def _all_apart(coordinates: Floats, labels: Ints) -> bool:
    """A first look at the usual 5% level, which the test of structure then makes properly."""
    for pair in combinations(range(labels.max() + 1), 2):
        rows = (labels == pair[0]) | (labels == pair[1])
        if measure_valley(coordinates[rows], labels[rows] == pair[1]).score < ndtri(0.95):
            return False
    return True
