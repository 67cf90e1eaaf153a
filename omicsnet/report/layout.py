"""What to draw, and where. Nothing here is a result."""

import warnings
from collections.abc import Iterable, Sequence
from functools import lru_cache, partial
from typing import Any

import numpy as np
import pandas as pd

from omicsnet.errors import import_extra
from omicsnet.parallel import side_by_side
from omicsnet.prepare.components import principal_components
from omicsnet.stats.arrays import Floats
from omicsnet.stats.categories import natural_order

_AXES_BEFORE_MAPPING = 50


def sample_of(patients: pd.Index, limit: int) -> pd.Index:
    """Keep at most `limit` patients, always the same ones."""
    if len(patients) <= limit:
        return patients
    return patients[np.sort(np.random.default_rng(0).choice(len(patients), limit, replace=False))]


def leading(ranked: Iterable[str], present: Iterable[str], limit: int) -> list[str]:
    """Return the first of `ranked` that are present or, if none is, the first that are present."""
    available = dict.fromkeys(present)
    return ([name for name in ranked if name in available] or list(available))[:limit]


def shown_levels(counts: pd.Series, limit: int) -> dict[str, str]:
    """Map each level to its label, in the order shown: past `limit`, the rarest are pooled."""
    kept = counts.index if len(counts) <= limit else counts.nlargest(limit - 1).index
    pooled = dict.fromkeys(counts.index.difference(kept), "other")
    return {level: level for level in natural_order(kept)} | pooled


def leading_axes(points: Floats, count: int) -> Floats:
    """Return the first principal components, padded with zeros where there are too few."""
    centred = points - points.mean(axis=0)
    scores = centred @ principal_components(centred, count).loadings
    return np.pad(scores, ((0, 0), (0, count - scores.shape[1])))


def similar_together(similarity: pd.DataFrame, groups: pd.Series) -> list[str]:
    """Order the patients of each group along the axis on which their similarities differ most."""
    order: list[str] = []
    for _, members in groups.groupby(groups, sort=False):
        block = similarity.loc[members.index, sample_of(members.index, 100)].fillna(0)
        order += list(members.index[np.argsort(leading_axes(block.to_numpy(), 1)[:, 0])])
    return order


def tsne(spaces: Sequence[Floats], seed: int) -> list[Floats]:
    """Map each set of points to two dimensions by t-SNE."""
    axes = (leading_axes(points, _AXES_BEFORE_MAPPING).astype(float) for points in spaces)
    return _remembered(tuple((each.tobytes(), len(each)) for each in axes), seed)


@lru_cache(maxsize=16)
def _remembered(spaces: tuple[tuple[bytes, int], ...], seed: int) -> list[Floats]:
    """The jobs of a sweep that share an embedding have the same maps."""
    from sklearn.manifold import TSNE

    tables = (np.frombuffer(cells).reshape(rows, -1).copy() for cells, rows in spaces)
    return side_by_side("Mapping patients", [partial(_tsne, TSNE, axes, seed) for axes in tables])


def _tsne(kind: Any, axes: Floats, seed: int) -> Floats:
    if not axes.any():
        return axes[:, :2]
    start = 1e-4 * axes[:, :2] / axes[:, 0].std()
    start += np.random.default_rng(seed).normal(0, 1e-6, start.shape)
    perplexity = min(30, (len(axes) - 1) / 3)
    mapper = kind(perplexity=perplexity, init=start, max_iter=400, angle=0.8, random_state=seed)
    return np.asarray(mapper.fit_transform(axes))


def umap(spaces: Sequence[Floats], seed: int) -> list[Floats]:
    """Map each set of points to two dimensions by UMAP."""
    with warnings.catch_warnings(action="ignore"):
        mapper = import_extra("umap", extra="umap").UMAP(random_state=seed, n_jobs=1, init="pca")
        return [mapper.fit_transform(leading_axes(each, _AXES_BEFORE_MAPPING)) for each in spaces]
