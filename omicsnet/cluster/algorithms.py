"""The clustering algorithms other than the built-in k-means: any scikit-learn clusterer."""

import pkgutil
from typing import Any

import numpy as np

from omicsnet.errors import InputError
from omicsnet.settings.cluster import ClusterSettings
from omicsnet.stats.arrays import Floats, Ints

_NAMED = {
    "kmeans": "sklearn.cluster.KMeans",
    "hierarchical": "sklearn.cluster.AgglomerativeClustering",
    "gmm": "sklearn.mixture.GaussianMixture",
}


def base_clusterer(settings: ClusterSettings) -> Any | None:
    """Build the estimator that the settings name; None stands for the built-in k-means."""
    if settings.algorithm == "kmeans" and not settings.parameters:
        return None
    try:
        kind = pkgutil.resolve_name(_NAMED.get(settings.algorithm, settings.algorithm))
        estimator = kind(**settings.parameters)
        _size_parameter(estimator)
    except (ImportError, AttributeError, ValueError, TypeError) as error:
        raise InputError(
            f"cluster.algorithm={settings.algorithm} cannot be used: {error}. Give one of "
            f"{', '.join(_NAMED)}, or the import path of a scikit-learn clusterer."
        ) from error
    return estimator


def fit_labels(base: Any, coordinates: Floats, k: int, seed: int) -> Ints:
    """Cluster with a fresh copy of `base`, and number the clusters from 0."""
    from sklearn.base import clone

    estimator = clone(base).set_params(**{_size_parameter(base): k})
    if "random_state" in estimator.get_params():
        estimator.set_params(random_state=seed)
    return np.unique(estimator.fit_predict(coordinates), return_inverse=True)[1]


def _size_parameter(estimator: Any) -> str:
    for name in ("n_clusters", "n_components"):
        if name in estimator.get_params():
            return name
    raise ValueError(f"{type(estimator).__name__} takes neither n_clusters nor n_components")
