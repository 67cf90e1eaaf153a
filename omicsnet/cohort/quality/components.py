"""A layer's principal components, which all the checks share."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from omicsnet.cohort.data import Layer
from omicsnet.cohort.scales import to_analysis_scale
from omicsnet.stats.arrays import Floats

_CANDIDATES = 20_000
_FEATURES = 2000
_AXES = 30


@dataclass(frozen=True, eq=False)
class LayerComponents:
    """A layer's most variable features, and their principal components."""

    patients: pd.Index
    # The most variable features: centred, of about equal spread, and 0 where missing.
    values: Floats
    # Principal components, and the share of the variance in each.
    axes: Floats
    shares: Floats


def layer_components(layer: Layer) -> LayerComponents | None:
    """Summarise a layer, or return None if it has too few patients or features to judge."""
    if len(layer.patients) < 10:
        return None
    # Depth is a sum over all features, so counts are converted before any are left out.
    frame = layer.analysed if layer.scale == "counts" else layer.values
    names = frame.columns.to_numpy()
    step = -(-len(names) // _CANDIDATES) or 1
    frame = frame.iloc[:, np.argsort(names)[::step]] if step > 1 else frame
    cells = (frame if layer.scale == "counts" else to_analysis_scale(frame, layer.scale)).to_numpy()
    spread = _spread(cells[:: -(-len(cells) // 1000)])
    chosen = np.argsort(-spread, kind="stable")[: min(_FEATURES, int((spread > 0).sum()))]
    if len(chosen) < 10:
        return None
    values = _centred(cells[:, chosen])
    values /= (spread[chosen] + np.median(spread[chosen]) / 2).astype(np.float32)
    axes = principal_axes(values)
    return LayerComponents(
        layer.patients, values, axes, (axes**2).sum(axis=0) / np.square(values).sum()
    )


def _centred(cells: Floats) -> Floats:
    missing = np.isnan(cells)
    filled = np.where(missing, 0, cells)
    means = filled.sum(axis=0, dtype=np.float64) / np.maximum((~missing).sum(axis=0), 1)
    centred: Floats = filled - means.astype(np.float32)
    centred[missing] = 0
    return centred


def _spread(cells: Floats) -> Floats:
    spread: Floats = np.sqrt(np.square(_centred(cells), dtype=float).mean(axis=0))
    return spread


def principal_axes(values: Floats) -> Floats:
    """Find the leading components by subspace iteration (Halko et al. 2011)."""
    # Importing scikit-learn for its `randomized_svd` would add 0.5 s to a `check` of 1.3 s.
    count = min(_AXES, len(values) // 6 + 1, values.shape[1])
    basis = np.random.default_rng(0).standard_normal((len(values), count + 15), dtype=np.float32)
    for _ in range(4):
        basis = np.linalg.qr(values @ (values.T @ basis))[0]
    left, sizes, _ = np.linalg.svd((basis.T @ values).astype(float), full_matrices=False)
    count = min(count, int((sizes > sizes[0] * 1e-3).sum()))
    axes: Floats = basis @ left[:, :count] * sizes[:count]
    return axes
