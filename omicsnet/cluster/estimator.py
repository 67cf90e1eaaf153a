"""Consensus clustering as a scikit-learn estimator."""

from collections.abc import Sequence
from typing import Any, Self

from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils.validation import validate_data

from omicsnet.cluster.consensus import find_consensus
from omicsnet.cluster.results import by_falling_size


class ConsensusClustering(ClusterMixin, BaseEstimator):  # type: ignore[misc]
    """Cluster many draws of the rows, and find the partition on which they agree.

    `n_clusters` is one K or several, of which the lowest PAC wins. `base` is any scikit-learn
    clusterer with `n_clusters` or `n_components`; None is a fast Hartigan k-means. Its draws hold
    at most `max_draw` rows, or 200 a cluster, and the other rows then join their nearest centre.

    After `fit`: `n_clusters_`, `labels_` (from 0, by falling size), `confidence_`, and by K,
    `pac_` and `consensus_` (the matrix between the rows `anchors_`: all rows, up to 2,000).
    A low PAC does not show that clusters exist: slices of one gradient have it too.
    """

    def __init__(
        self,
        n_clusters: int | Sequence[int] = (2, 3, 4, 5, 6, 7, 8, 9, 10),
        *,
        base: Any | None = None,
        n_resamples: int = 1000,
        resample_share: float = 0.8,
        max_draw: int | None = 2000,
        pac_bounds: tuple[float, float] = (0.1, 0.9),
        random_state: int = 0,
    ) -> None:
        self.n_clusters = n_clusters
        self.base = base
        self.n_resamples = n_resamples
        self.resample_share = resample_share
        self.max_draw = max_draw
        self.pac_bounds = pac_bounds
        self.random_state = random_state

    def fit(self, X: Any, y: object = None) -> Self:
        values = validate_data(self, X, ensure_min_samples=3)
        tried = self.n_clusters if isinstance(self.n_clusters, Sequence) else [self.n_clusters]
        found = find_consensus(
            {k: [values] for k in tried},
            resamples=self.n_resamples,
            share=self.resample_share,
            seed=self.random_state,
            base=self.base,
            max_draw=self.max_draw,
        )
        self.pac_ = {k: consensus.pac(self.pac_bounds) for k, consensus in found.items()}
        self.consensus_ = {k: consensus.matrix for k, consensus in found.items()}
        self.n_clusters_ = min(self.pac_, key=self.pac_.__getitem__)
        chosen = found[self.n_clusters_]
        self.anchors_ = chosen.anchors
        self.labels_ = by_falling_size(chosen.labels)
        self.confidence_ = chosen.confidence(self.labels_)
        return self
