"""k-means on one set of points, many times over."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from omicsnet.cluster.kernels import UNDRAWN, hartigan
from omicsnet.stats.arrays import Floats, Ints

# A Gram matrix repays its cost, and its cache misses, up to this many points per dimension.
_POINTS_PER_DIMENSION = 20
_MAX_GRAM_POINTS = 2000
_MAX_SETTLING_STEPS = 10
# Side checks on a large cohort use this many patients, which leaves 40 in a subtype of 2%.
_SAMPLE = 2000
# So many patients to a cluster place its centre well, and more only add time.
_PER_CLUSTER = 200


@dataclass(frozen=True)
class PointSet:
    """Points in the form that suits their number and width: coordinates or a Gram matrix."""

    table: Floats
    is_gram: bool
    norms: Floats

    @classmethod
    def from_coordinates(cls, coordinates: Floats, *, many_runs: bool = True) -> Self:
        centred = np.asarray(coordinates, np.float64) - np.mean(coordinates, axis=0)
        points, width = centred.shape
        if many_runs and points <= min(_POINTS_PER_DIMENSION * width, _MAX_GRAM_POINTS):
            return cls.from_gram(centred @ centred.T)
        return cls(centred.astype(np.float32, order="C"), False, np.square(centred).sum(axis=1))

    @classmethod
    def from_gram(cls, gram: Floats) -> Self:
        table = np.ascontiguousarray(gram, np.float32)
        return cls(table, True, table.diagonal().astype(np.float64))

    def cluster(self, draws: Ints, k: int) -> tuple[Ints, Floats]:
        """Cluster each row of `draws`. Return labels (draws by points) and sums of squares."""
        if not 1 <= k <= min(draws.shape[1], np.iinfo(np.int8).max):
            raise ValueError(f"Cannot make {k} clusters of {draws.shape[1]} points.")
        labels = np.full((len(draws), len(self.norms)), UNDRAWN, np.int8)
        return labels, hartigan(self.table, self.is_gram, self.norms, draws, k, labels)

    def best_partition(self, k: int, *, seed: int, starts: int = 20) -> Ints:
        """Return the labels of the tightest of several runs: on all the points, or on a sample."""
        rng, points = np.random.default_rng(seed), len(self.norms)
        size = points if self.is_gram else min(points, sample_size(k, _SAMPLE))
        draws = draw_points(size, size, starts, rng)
        if size < points:
            rows = rng.choice(points, size, replace=False)
            return settle(self.table, nearest(self.table, self.centres_of(rows, draws, k)))
        labels, inertia = self.cluster(draws, k)
        return np.asarray(labels[np.argmin(inertia)], np.int64)

    def centres_of(self, rows: Ints, orders: Ints, k: int) -> Floats:
        """Cluster `rows` in each of `orders`, and return the centres of the tightest run."""
        sample = type(self)(self.table.take(rows, axis=0), False, self.norms[rows])
        labels, inertia = sample.cluster(orders, k)
        return centres(sample.table, labels[np.argmin(inertia)])


def sample_size(k: int, least: int) -> int:
    """Return how many points are enough to find k centres."""
    return max(least, _PER_CLUSTER * k)


def draw_points(points: int, size: int, draws: int, rng: np.random.Generator) -> Ints:
    """Return `draws` rows, each `size` of the points in random order."""
    order = rng.permuted(np.tile(np.arange(points, dtype=np.uint32), (draws, 1)), axis=1)
    return np.ascontiguousarray(order[:, :size])


def some_rows(points: int, rng: np.random.Generator) -> Ints:
    """Return a sorted sample of the rows that is large enough for a side check."""
    return np.sort(rng.permutation(points)[:_SAMPLE])


def kmeans(coordinates: Floats, k: int, *, seed: int, starts: int = 20) -> Ints:
    """Return the labels of the best of `starts` runs of Hartigan's k-means."""
    points = PointSet.from_coordinates(coordinates, many_runs=starts >= 10)
    return points.best_partition(k, seed=seed, starts=starts)


def centres(coordinates: Floats, labels: Ints) -> Floats:
    """Return each cluster's mean; an empty one has zeros."""
    members = np.eye(labels.max() + 1, dtype=coordinates.dtype).take(labels, axis=0)
    means: Floats = members.T @ coordinates / members.sum(axis=0).clip(min=1)[:, None]
    return means


def within_squares(coordinates: Floats, labels: Ints) -> float:
    """Return the within-cluster sum of squares."""
    return float(np.square(coordinates - centres(coordinates, labels)[labels]).sum())


def settle(coordinates: Floats, labels: Ints) -> Ints:
    """Move points to their nearest centre until none moves, short of emptying a cluster."""
    for _ in range(_MAX_SETTLING_STEPS):
        means = centres(coordinates, labels)
        moved = nearest(coordinates, means)
        if np.array_equal(moved, labels) or not np.bincount(moved, minlength=len(means)).all():
            break
        labels = moved
    return labels


def nearest(coordinates: Floats, means: Floats) -> Ints:
    """Return the number of each point's nearest centre."""
    distances = coordinates @ (-2 * means.T)
    distances += np.square(means).sum(axis=1)
    return np.asarray(distances.argmin(axis=1))
