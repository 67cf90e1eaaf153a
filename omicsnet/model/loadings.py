"""Which features and which layers make each axis of an embedding."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from omicsnet.cohort.data import Cohort
from omicsnet.encoders.pca import Features
from omicsnet.model.attribution import slopes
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


def find_loadings(embedder: Embedder, cohort: Cohort, coordinates: pd.DataFrame) -> Loadings | None:
    """Return None where the coordinates are the features themselves, or a network diverged."""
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
    spread = coordinates.std(ddof=0).to_numpy()
    features, explained, shares = {}, {}, {}
    for name, slope in slopes(embedder, prepared, patients).items():
        cells = prepared[name].to_numpy()
        axes = coordinates.loc[prepared[name].index].to_numpy()
        count = max(len(cells), 1)
        cells, axes = cells - cells.sum(axis=0) / count, axes - axes.sum(axis=0) / count
        variances = np.einsum("pf,pf->f", cells, cells).astype(float) / count
        covariance = (cells.T @ axes.astype(cells.dtype)).astype(float) / count
        slope = slope[coordinates.columns].rename_axis("feature")
        features[name] = slope * np.sqrt(variances)[:, None] * _inverse(spread)
        whole = variances.sum() * np.square(axes).sum(axis=0) / count
        explained[name] = np.square(covariance).sum(axis=0) * _inverse(whole)
        shares[name] = (slope.to_numpy() * covariance).sum(axis=0).clip(min=0)
    by_layer = [
        pd.DataFrame(each, coordinates.columns).T.rename_axis("layer")
        for each in (explained, shares)
    ]
    return Loadings(features, by_layer[0], by_layer[1] * _inverse(by_layer[1].sum().to_numpy()))


def _inverse(values: Floats) -> Floats:
    """An axis or a layer that does not vary explains nothing."""
    return np.divide(1, values, out=np.zeros(len(values)), where=values > 1e-12)
