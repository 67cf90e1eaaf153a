"""Consensus clustering (Monti et al. 2003): how often patients stay together across draws."""

from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from itertools import repeat
from operator import call
from typing import Any

import numba
import numpy as np

from omicsnet.cluster.algorithms import fit_labels
from omicsnet.cluster.kernels import UNDRAWN, count_matches
from omicsnet.cluster.kmeans import PointSet, draw_points
from omicsnet.progress import progress_bar
from omicsnet.stats.arrays import Floats, Ints

# Every patient is clustered in the draws, but compared with at most this many others.
MAX_ANCHORS = 2000
# With more clusters than this, random starts almost never put one centre in each.
_RANDOM_STARTS_SUFFICE = 10
_LLOYD_STEPS = 10
CDF_STEPS = np.linspace(0, 1, 101)


@dataclass(frozen=True)
class Consensus:
    """The consensus at one K."""

    # Patients by anchors: the share of the draws holding both that put them together.
    # NaN where they were never drawn together.
    shares: Floats
    anchors: Ints
    labels: Ints

    @property
    def matrix(self) -> Floats:
        return self.shares[self.anchors]

    def pairs(self) -> Floats:
        values = self.matrix[np.tri(len(self.anchors), k=-1, dtype=bool)]
        return np.asarray(values[~np.isnan(values)])

    def pac(self, bounds: tuple[float, float] = (0.1, 0.9)) -> float:
        """The share of pairs with consensus in (lower, upper] (Senbabaoglu et al. 2014)."""
        pairs = self.pairs()
        return float(np.mean((pairs > bounds[0]) & (pairs <= bounds[1])))

    def cdf(self) -> Floats:
        pairs = np.sort(self.pairs())
        return np.searchsorted(pairs, CDF_STEPS.astype(pairs.dtype), side="right") / len(pairs)

    def confidence(self, labels: Ints) -> Floats:
        """Each patient's mean consensus with the rest of their cluster; NaN where there is none."""
        affinity = _affinity(self.shares, self.anchors, labels[self.anchors], labels.max() + 1)
        return np.asarray(affinity[np.arange(len(labels)), labels])


def find_consensus(
    views: Mapping[int, Sequence[Floats]],
    *,
    resamples: int,
    share: float,
    seed: int,
    base: Any | None = None,
    starts: Mapping[int, int] | None = None,
) -> dict[int, Consensus]:
    """Return the consensus at each K of `views`, with the draws spread over that K's coordinates.

    `base` is a scikit-learn clusterer, or None for the built-in k-means, which keeps the best of
    that K's `starts` runs on each draw (by default one). All K share the draws.
    """
    points = len(next(iter(views.values()))[0])
    rng = np.random.default_rng(seed)
    draws = draw_points(points, int(share * points), resamples, rng)
    anchors = np.sort(rng.permutation(points)[:MAX_ANCHORS])
    drawn = np.full((resamples, points), UNDRAWN, np.int8)
    np.put_along_axis(drawn, draws, 0, axis=1)
    together = count_matches(drawn, anchors)
    distinct = {id(view): view for group in views.values() for view in group}
    if base is None:
        runners = {
            key: partial(_kernel, PointSet.from_coordinates(v), starts or {})
            for key, v in distinct.items()
        }
    else:
        runners = {key: partial(_estimator, base, v, seed) for key, v in distinct.items()}

    def tally(k: int, batches: Iterable[Ints]) -> Consensus:
        with np.errstate(invalid="ignore"):
            shares = count_matches(np.vstack(list(batches)), anchors) / together
        advance(1)
        return Consensus(shares, anchors, _partition(shares, anchors, k, seed))

    # Other clusterers bring their own threads.
    pool = ThreadPoolExecutor(numba.get_num_threads() if base is None else 1)
    with progress_bar("Consensus", len(views)) as advance, ExitStack() as stack:
        # Ctrl-C must not wait for the work that is queued.
        stack.callback(pool.shutdown, cancel_futures=True)
        batches = []
        for k, group in views.items():
            parts = np.array_split(draws, len(group))
            batches.append(pool.map(call, [runners[id(view)] for view in group], parts, repeat(k)))
        return dict(sorted(zip(views, pool.map(tally, views, batches), strict=True)))


def _kernel(points: PointSet, starts: Mapping[int, int], draws: Ints, k: int) -> Ints:
    labels, inertia = points.cluster(draws, k)
    for start in range(1, starts.get(k, 1)):
        again, tighter = points.cluster(np.roll(draws, start * k, axis=1), k)
        labels, inertia = (
            np.where((tighter < inertia)[:, None], again, labels),
            np.fmin(tighter, inertia),
        )
    return labels


def _estimator(base: Any, coordinates: Floats, seed: int, draws: Ints, k: int) -> Ints:
    labels = np.full((len(draws), len(coordinates)), UNDRAWN, np.int8)
    for run, rows in enumerate(draws):
        labels[run, rows] = fit_labels(base, coordinates[rows], k, (seed + run) % 2**32)
    return labels


def _partition(shares: Floats, anchors: Ints, k: int, seed: int) -> Ints:
    """k-means with the consensus as its kernel. A linkage tree would cut off lone outliers."""
    gram = np.nan_to_num(shares[anchors])
    if k > _RANDOM_STARTS_SUFFICE:
        found = _from_wards_tree(gram, k)
    else:
        found = PointSet.from_gram(gram).best_partition(k, seed=seed)
    if len(anchors) == len(shares):
        return found
    labels: Ints = np.nan_to_num(_affinity(shares, anchors, found, k)).argmax(axis=1)
    labels[anchors] = found
    return labels


def _from_wards_tree(gram: Floats, k: int) -> Ints:
    """Start from Ward's linkage, which has the objective of k-means, then take Lloyd's steps."""
    from scipy.cluster.hierarchy import cut_tree, ward

    labels: Ints = cut_tree(ward(np.sqrt(1 - gram[np.triu_indices(len(gram), 1)])), k)[:, 0]
    for _ in range(_LLOYD_STEPS):
        weights = np.eye(k)[labels] / np.bincount(labels)
        products = gram @ weights
        nearest = np.argmin((weights * products).sum(axis=0) - 2 * products, axis=1)
        labels = nearest if len(np.unique(nearest)) == k else labels
    return labels


def _affinity(shares: Floats, anchors: Ints, anchor_labels: Ints, k: int) -> Floats:
    """Patients by clusters: mean consensus with the cluster's anchors, themselves left out."""
    known = ~np.isnan(shares)
    known[anchors, np.arange(len(anchors))] = False
    members = np.eye(k)[anchor_labels]
    with np.errstate(invalid="ignore"):
        affinity: Floats = np.where(known, shares, 0) @ members / (known @ members)
    return affinity
