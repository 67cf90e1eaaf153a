"""Which features and which layers make each axis of an embedding."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from omicsnet.cohort.data import Cohort
from omicsnet.encoders.pca import Features
from omicsnet.model.attribution import NoGradientError, slopes
from omicsnet.model.embedder import Embedder
from omicsnet.stats.arrays import Floats

# The most patients behind the variances and correlations, and behind a network's mean gradient.
MAX_PATIENTS, GRADIENT_PATIENTS = 5000, 64


@dataclass(frozen=True)
class Loadings:
    """Every table has a column for each axis."""

    # By layer and feature: the SDs by which the axis moves for one SD more of the feature.
    features: dict[str, pd.DataFrame]
    # By layer: the share of its prepared features' variance that the axis alone accounts for,
    variance_explained: pd.DataFrame
    # and its share in making the axis: the sum of loading times correlation (Pratt's measure).
    layer_shares: pd.DataFrame
    # The axes that have loadings and shares, those that explain most first.
    leading: list[str]


def find_loadings(
    embedder: Embedder, cohort: Cohort, coordinates: pd.DataFrame, most: int | None = None
) -> Loadings | None:
    """Return None where the axes are the features, or a network diverged or has no gradient.

    A network takes a backward pass for each axis, so `most` keeps those that explain most.
    """
    unreduced = any(isinstance(p.encoder, Features) and not p.output.steps for p in embedder.parts)
    if unreduced or coordinates.empty or not np.isfinite(coordinates.to_numpy()).all():
        return None
    order = np.random.default_rng(0).permutation(len(coordinates))[:MAX_PATIENTS]
    coordinates, prepared, chosen = coordinates.iloc[order], {}, []
    for name, transform in embedder.transforms.items():
        values = cohort.layers[name].analysed
        has = coordinates.index[coordinates.index.isin(values.index)]
        prepared[name] = transform.apply(values.loc[has])
        # A layer that few patients have must still be among those that are differentiated.
        chosen += list(has[: GRADIENT_PATIENTS // len(embedder.transforms) + 1])
    patients = pd.Index([*chosen, *coordinates.index[:GRADIENT_PATIENTS]]).unique()
    moments = {name: _moments(own, coordinates.loc[own.index]) for name, own in prepared.items()}
    explained = _by_layer({name: own.explained for name, own in moments.items()}, coordinates)
    # The best axis of every layer comes first, since a layer may have axes of its own.
    ranked = [*explained.idxmax(axis=1), *explained.sum().sort_values(ascending=False).index]
    leading = list(dict.fromkeys(ranked))[:most]
    kept = coordinates.columns.isin(leading)
    axes = coordinates.loc[:, kept]
    try:
        by_layer = slopes(embedder, prepared, patients, axes.columns)
    except NoGradientError:
        return None
    features, shares, per_sd = {}, {}, _inverse(axes.std(ddof=0).to_numpy())
    for name, slope in by_layer.items():
        own = moments[name]
        features[name] = slope.rename_axis("feature") * np.sqrt(own.variances)[:, None] * per_sd
        shares[name] = (slope.to_numpy() * own.covariance[:, kept]).sum(axis=0).clip(min=0)
    total = np.sum(list(shares.values()), axis=0)
    return Loadings(features, explained, _by_layer(shares, axes) * _inverse(total), leading)


@dataclass(frozen=True)
class _Moments:
    # By feature; features by axes; and by axis.
    variances: Floats
    covariance: Floats
    explained: Floats


def _moments(prepared: pd.DataFrame, coordinates: pd.DataFrame) -> _Moments:
    count = max(len(prepared), 1)
    cells, axes = (x - x.sum(axis=0) / count for x in (prepared.to_numpy(), coordinates.to_numpy()))
    variances = np.einsum("pf,pf->f", cells, cells).astype(float) / count
    covariance = (cells.T @ axes.astype(cells.dtype)).astype(float) / count
    whole = variances.sum() * np.square(axes).sum(axis=0) / count
    return _Moments(variances, covariance, np.square(covariance).sum(axis=0) * _inverse(whole))


def _by_layer(rows: dict[str, Floats], coordinates: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(rows, coordinates.columns).T.rename_axis("layer")


def _inverse(values: Floats) -> Floats:
    """An axis or a layer that does not vary explains nothing."""
    return np.divide(1, values, out=np.zeros(len(values)), where=values > 1e-12)
