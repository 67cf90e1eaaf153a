"""How well a partition separates its points, and the choice of K by that."""

from collections.abc import Mapping

import numpy as np

from omicsnet.cluster.kmeans import within_squares
from omicsnet.stats.arrays import Floats, Ints

_MAX_SILHOUETTE_POINTS = 3000


class Separation:
    """Scores for many partitions of the same points, from one table of distances.

    scikit-learn's scores would double the time of each of a screen's 999 shuffles.
    """

    def __init__(self, coordinates: Floats) -> None:
        self.coordinates = coordinates - coordinates.mean(axis=0)
        self.sample = np.random.default_rng(0).permutation(len(coordinates))[
            :_MAX_SILHOUETTE_POINTS
        ]
        points = self.coordinates[self.sample]
        norms = np.square(points).sum(axis=1)
        self.distances = distances = points @ (-2 * points.T)
        distances += norms
        distances += norms[:, None]
        np.sqrt(np.maximum(distances, 0, out=distances), out=distances)
        np.fill_diagonal(self.distances, 0)

    def silhouette(self, labels: Ints) -> float:
        """The mean silhouette width; a cluster of one counts as 0."""
        codes = np.unique(labels[self.sample], return_inverse=True)[1]
        rows, sizes = np.arange(len(codes)), np.bincount(codes)
        if len(sizes) < 2:
            return 0.0
        totals = self.distances @ np.eye(len(sizes))[codes]
        own = totals[rows, codes] / np.maximum(sizes[codes] - 1, 1)
        totals[rows, codes] = np.inf
        other = (totals / sizes).min(axis=1)
        widths = (other - own) / np.maximum(np.maximum(own, other), 1e-300)
        return float(np.mean(widths * (sizes[codes] > 1)))

    def scores(self, labels: Ints) -> dict[str, float]:
        sizes = np.bincount(labels)
        within = within_squares(self.coordinates, labels)
        between = float(np.square(self.coordinates).sum()) - within
        ratio = (len(labels) - len(sizes)) / max(len(sizes) - 1, 1)
        return {
            "silhouette": self.silhouette(labels),
            "calinski_harabasz": ratio * between / max(within, 1e-12),
            "inertia": within,
            "smallest": int(sizes.min()),
        }


def best_separated(scores: Mapping[int, Mapping[str, float]]) -> int:
    """The K that ranks best on silhouette and Calinski-Harabasz together, or the smaller."""

    def outranked(k: int) -> int:
        names = ("silhouette", "calinski_harabasz")
        return sum(other[name] > scores[k][name] for other in scores.values() for name in names)

    return min(sorted(scores), key=outranked)
