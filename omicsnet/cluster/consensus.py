"""Consensus clustering (Monti et al. 2003): how often patients stay together across draws."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from omicsnet.cluster.algorithms import fit_labels
from omicsnet.cluster.kernels import UNDRAWN, count_matches
from omicsnet.cluster.kmeans import PointSet, draw_points, nearest, sample_size
from omicsnet.parallel import in_threads
from omicsnet.progress import progress_bar
from omicsnet.stats.arrays import Floats, Ints

# The consensus is counted between at most this many patients. Others are placed against them,
MAX_ANCHORS = 2000
# by about this many of the draws.
_PLACING_DRAWS = 200
# With more clusters than this, random starts almost never put one centre in each.
_RANDOM_STARTS_SUFFICE = 10
_LLOYD_STEPS = 10
CDF_STEPS = np.linspace(0, 1, 101)


@dataclass(frozen=True)
class Consensus:
    """The consensus at one K."""

    # Between the anchors: the share of the draws holding both that put them together.
    # NaN where they were never drawn together.
    matrix: Floats
    anchors: Ints
    labels: Ints
    # Where not all patients are anchors: some of the draws by patients, and their clusters.
    calls: Ints | None = None

    @cached_property
    def _sorted_pairs(self) -> Floats:
        values = self.matrix[np.tri(len(self.anchors), k=-1, dtype=bool)]
        return np.sort(values[~np.isnan(values)])

    def cdf(self, steps: Any = CDF_STEPS) -> Floats:
        """The share of pairs whose consensus is at most each step."""
        pairs = self._sorted_pairs
        return np.searchsorted(pairs, np.asarray(steps, pairs.dtype), side="right") / len(pairs)

    def pac(self, bounds: tuple[float, float] = (0.1, 0.9)) -> float:
        """The share of pairs with consensus in (lower, upper] (Senbabaoglu et al. 2014)."""
        return float(np.diff(self.cdf(bounds))[0])

    def confidence(self, labels: Ints) -> Floats:
        """Each patient's mean consensus with the rest of their cluster; NaN where there is none."""
        affinity = self.affinity(labels[self.anchors], labels.max() + 1)
        return np.asarray(affinity[np.arange(len(labels)), labels])

    def affinity(self, anchor_labels: Ints, k: int) -> Floats:
        """Patients by clusters: mean consensus with the cluster's anchors, themselves left out."""
        known, members = ~np.isnan(self.matrix), np.eye(k, dtype=np.float32)[anchor_labels]
        np.fill_diagonal(known, False)
        with np.errstate(invalid="ignore"):
            own: Floats = np.where(known, self.matrix, 0) @ members / (known @ members)
            if self.calls is None:
                return own.astype(float)
            everyone = _pooled_affinity(self.calls, self.anchors, members)
        everyone[self.anchors] = own
        return everyone


def capped_draw(size: int, k: int, max_draw: int | None) -> int | None:
    """Return the points in a draw for up to k clusters, if `max_draw` makes that under `size`."""
    most = size if max_draw is None else sample_size(k, max_draw)
    return most if most < size else None


def find_consensus(
    views: Mapping[int, Sequence[Floats]],
    *,
    resamples: int,
    share: float,
    seed: int,
    base: Any | None = None,
    starts: Mapping[int, int] | None = None,
    max_draw: int | None = None,
) -> dict[int, Consensus]:
    """Return the consensus at each K of `views`, with the draws spread over that K's coordinates.

    `base` is a scikit-learn clusterer, or None for the built-in k-means, which keeps the best of
    that K's `starts` runs on each draw (by default one). Its draws hold about `max_draw` points at
    most; where that binds, all other points join their nearest centre. All K share the draws.
    """
    points = len(next(iter(views.values()))[0])
    rng, size = np.random.default_rng(seed), int(share * points)
    most = None if base is not None else capped_draw(size, max(views), max_draw)
    if sampled := most is not None:
        draws = np.array([rng.choice(points, most, replace=False) for _ in range(resamples)])
    else:
        draws = draw_points(points, size, resamples, rng)
    anchors = np.sort(rng.permutation(points)[:MAX_ANCHORS])
    together: Any = np.float32(resamples)
    if not sampled:
        drawn = np.full((resamples, points), UNDRAWN, np.int8)
        np.put_along_axis(drawn, draws, 0, axis=1)
        together = count_matches(drawn.take(anchors, axis=1))

    # Each view is made ready once for all its K, and used while it is in the cache.
    shares: dict[int, tuple[Floats, list[tuple[int, Ints]]]] = {}
    for k, group in views.items():
        for view, runs in zip(group, np.array_split(np.arange(resamples), len(group)), strict=True):
            shares.setdefault(id(view), (view, []))[1].append((k, runs))
    tasks = list(shares.values())
    if len(tasks) == 1:
        tasks = [(view, [job]) for view, jobs in tasks for job in reversed(jobs)]
    calls = {k: np.empty((resamples, points), np.int8) for k in views}
    step = -(-resamples // _PLACING_DRAWS)

    def cluster(task: tuple[Floats, list[tuple[int, Ints]]]) -> None:
        view, jobs = task
        ready = PointSet.from_coordinates(view, many_runs=not sampled) if base is None else None
        for k, runs in jobs:
            tries = (starts or {}).get(k, 1)
            if ready is None:
                calls[k][runs] = _estimator(base, view, seed, draws[runs], k)
            elif not sampled:
                calls[k][runs] = _on_draws(ready, tries, draws[runs], k)
            else:
                of_anchors = ready.table[anchors]
                for run, means in zip(runs, _on_samples(ready, tries, draws[runs], k), strict=True):
                    rows, table = (anchors, of_anchors) if run % step else (..., ready.table)
                    calls[k][run, rows] = nearest(table, means)
        advance(1)

    def tally(k: int) -> Consensus:
        with np.errstate(invalid="ignore"):
            matrix = count_matches(calls[k].take(anchors, axis=1)) / together
        found = Consensus(matrix, anchors, _partition(matrix, k, seed))
        if len(anchors) < points:
            found = replace(found, calls=calls[k][::step].copy())
            labels = np.nan_to_num(found.affinity(found.labels, k)).argmax(axis=1)
            labels[anchors] = found.labels
            found = replace(found, labels=labels)
        return found

    with progress_bar("Consensus", len(tasks)) as advance:
        # Other clusterers bring their own threads.
        list((in_threads if base is None else map)(cluster, tasks))
        return dict(zip(sorted(views), in_threads(tally, sorted(views)), strict=True))


def _on_draws(points: PointSet, starts: int, draws: Ints, k: int) -> Ints:
    labels, inertia = points.cluster(draws, k)
    for start in range(1, starts):
        again, tighter = points.cluster(np.roll(draws, start * k, axis=1), k)
        labels, inertia = (
            np.where((tighter < inertia)[:, None], again, labels),
            np.fmin(tighter, inertia),
        )
    return labels


def _on_samples(points: PointSet, starts: int, draws: Ints, k: int) -> list[Floats]:
    order = np.arange(draws.shape[1], dtype=np.uint32)
    orders = np.array([np.roll(order, start * k) for start in range(starts)])
    return [points.centres_of(rows, orders, k) for rows in draws]


def _estimator(base: Any, coordinates: Floats, seed: int, draws: Ints, k: int) -> Ints:
    labels = np.full((len(draws), len(coordinates)), UNDRAWN, np.int8)
    for run, rows in enumerate(draws):
        labels[run, rows] = fit_labels(base, coordinates[rows], k, (seed + run) % 2**32)
    return labels


def _partition(matrix: Floats, k: int, seed: int) -> Ints:
    """k-means with the consensus as its kernel. A linkage tree would cut off lone outliers."""
    gram = np.where(np.isnan(matrix), 0, matrix)
    if k > _RANDOM_STARTS_SUFFICE:
        return _from_wards_tree(gram, k)
    return PointSet.from_gram(gram).best_partition(k, seed=seed)


def _from_wards_tree(gram: Floats, k: int) -> Ints:
    """Start from Ward's linkage, which has the objective of k-means, then take Lloyd's steps."""
    from scipy.cluster.hierarchy import cut_tree, ward

    labels: Ints = cut_tree(ward(np.sqrt(1 - gram[np.triu_indices(len(gram), 1)])), k)[:, 0]
    for _ in range(_LLOYD_STEPS):
        weights = np.eye(k)[labels] / np.bincount(labels)
        products = gram @ weights
        moved = np.argmin((weights * products).sum(axis=0) - 2 * products, axis=1)
        labels = moved if len(np.unique(moved)) == k else labels
    return labels


def _pooled_affinity(calls: Ints, anchors: Ints, members: Floats) -> Floats:
    """Patients by clusters: of all their meetings with its anchors, the share spent together."""
    together = np.zeros((calls.shape[1], members.shape[1]), np.float32)
    # The last column, of zeros, is for those who were not drawn.
    clusters = np.eye(int(calls.max()) + 2, dtype=np.float32)[:-1]
    sizes = np.empty((len(calls), members.shape[1]), np.float32)
    for draw, labels in enumerate(calls):
        counts = clusters.take(labels[anchors], axis=1) @ members
        sizes[draw] = counts.sum(axis=0)
        together += np.vstack([counts, 0 * counts[0]]).take(labels, axis=0)
    return np.asarray(together / ((calls != UNDRAWN).T @ sizes), float)
