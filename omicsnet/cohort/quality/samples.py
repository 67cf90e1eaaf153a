"""Patients who are too alike, or too unlike the rest, and axes that follow a batch."""

import numpy as np
import pandas as pd

from omicsnet.cohort.data import Kind, Layer
from omicsnet.cohort.quality.components import LayerComponents, layer_components, principal_axes
from omicsnet.stats.arrays import Floats, Ints

_SKETCH = 64
_BLOCK = 500
_WINDOW = 2000
# A twin lies closer than this share of the distance to the seventh nearest patient.
_NEIGHBOURS = 7
_TWIN_RATIO = 0.35
# Without the leading components, that is a correlation of about 0.6, which among many features
# is far beyond chance.
_RESIDUAL_TWIN_RATIO = 0.65
_PATIENTS_PER_AXIS = 20
_MANY_FEATURES = 100
# Different tumours often gain and lose the same arms.
_COPY_NUMBER_TWIN_RATIO = 0.1
# The least correlation of what the leading components leave, for twins in two studies.
_LEAST_ACROSS = 0.5
_OUTLIER_MADS = 6.0
_BATCH_SHARE = 0.3


def twins_in(layer: Layer, pca: LayerComponents | None = None) -> list[tuple[str, str]] | None:
    """Return pairs far closer to each other than to anyone else; None if the layer cannot tell."""
    # The checks and discovery both ask. Kept on the layer, the answer goes with it to any process.
    remembered = vars(layer)
    if "_twins" not in remembered:
        # A few mutations say too little about a patient.
        pca = pca or (None if layer.kind == "mutation" else layer_components(layer))
        remembered["_twins"] = None if pca is None else _find_twins(pca, layer.kind)
    twins: list[tuple[str, str]] | None = remembered["_twins"]
    return twins


def twins_across(layer: Layer, study: pd.Series) -> list[tuple[str, str]]:
    """Return one patient's samples in two studies, which differ more than repeats within one.

    They are each other's nearest beyond the leading components, far nearer than anyone's second.
    """
    if layer.kind in ("mutation", "cnv") or (pca := layer_components(layer)) is None:
        return []
    codes = pd.factorize(study.reindex(pca.patients))[0]
    by_study = pd.DataFrame(pca.values).groupby(codes)
    centred = pca.values - by_study.transform("mean")
    rest = (centred / by_study.transform("std").clip(lower=1e-6)).fillna(0).to_numpy(np.float32)
    axes = principal_axes(rest)[:, : min(len(rest), rest.shape[1] * 4) // _PATIENTS_PER_AXIS]
    rest = _unit_residuals(rest, axes)
    nearest, likeness = np.empty(len(rest), int), np.empty((len(rest), 2))
    for rows in np.array_split(np.arange(len(rest)), -(-len(rest) // _BLOCK)):
        block = rest[rows] @ rest.T
        block[np.arange(len(rows)), rows] = -1
        nearest[rows], likeness[rows] = block.argmax(axis=1), np.partition(block, -2)[:, -2:]
    second, first = np.arctanh(likeness.clip(-0.999, 0.999)).T
    usual = np.median(second)
    limit = usual + _OUTLIER_MADS * 1.4826 * np.median(np.abs(second - usual))
    mutual = (nearest[nearest] == np.arange(len(rest))) & (codes < codes[nearest])
    twins = np.flatnonzero(mutual & (first > max(limit, np.arctanh(_LEAST_ACROSS))))
    return [(pca.patients[row], pca.patients[nearest[row]]) for row in twins]


def _find_twins(pca: LayerComponents, kind: Kind) -> list[tuple[str, str]]:
    values, order = pca.values, np.argsort(pca.axes[:, 0])
    nearness = (_COPY_NUMBER_TWIN_RATIO, 4) if kind == "cnv" else (_TWIN_RATIO, _NEIGHBOURS)
    pairs = _close_pairs(values, order, *nearness)
    if kind != "cnv" and values.shape[1] >= _MANY_FEATURES:
        # Alike tumours share the leading components. Only a repeat also shares what is left.
        rest = _unit_residuals(values, pca.axes[:, : len(values) // _PATIENTS_PER_AXIS])
        pairs |= _close_pairs(rest, order, _RESIDUAL_TWIN_RATIO, _NEIGHBOURS)
    return [(pca.patients[first], pca.patients[second]) for first, second in sorted(pairs)]


def _unit_residuals(values: Floats, axes: Floats) -> Floats:
    """Return what these orthogonal axes over the patients leave of each row, at length 1."""
    axes = (axes / np.linalg.norm(axes, axis=0)).astype(np.float32)
    rest: Floats = values - axes @ (axes.T @ values)
    rest /= np.linalg.norm(rest, axis=1, keepdims=True).clip(min=1e-12)
    return rest


def _close_pairs(
    values: Floats, order: Ints, ratio: float, neighbours: int
) -> set[tuple[int, ...]]:
    mixing = np.random.default_rng(0).standard_normal((values.shape[1], _SKETCH), dtype=np.float32)
    sketch = values @ mixing
    lengths, shape = (
        np.square(sketch).sum(axis=1),
        (len(values), min(neighbours, len(values) // 2)),
    )
    nearest, distances = np.empty(shape, int), np.empty(shape)
    # Twins lie side by side on the first axis, so a large cohort needs only a window of it.
    for start in range(0, len(values), _BLOCK):
        first = max(start - _WINDOW, 0)
        rows, window = order[start : start + _BLOCK], order[first : start + _BLOCK + _WINDOW]
        rough = lengths[window] - 2 * sketch[rows] @ sketch[window].T
        closest = np.arange(len(rows)) + start - first
        for rank in range(nearest.shape[1]):
            rough[np.arange(len(rows)), closest] = np.inf
            closest = rough.argmin(axis=1)
            nearest[rows, rank] = window[closest]
            distances[rows, rank] = np.linalg.norm(values[rows] - values[window[closest]], axis=1)
    # Tumours without any change, as copy number has many, are alike without being the same.
    apart = np.maximum(distances.max(axis=1), 1e-6)
    usual = apart > np.median(apart) / 2
    close = (
        (distances < ratio * np.minimum(apart[:, None], apart[nearest]))
        & usual[:, None]
        & usual[nearest]
    )
    return {tuple(sorted((row, nearest[row, rank]))) for row, rank in np.argwhere(close)}


def find_outliers(pca: LayerComponents) -> list[str]:
    """Return the patients farthest from the centre, on a log scale, by a robust z-score."""
    distance = np.log(np.square(pca.values).mean(axis=1) + 1e-12)
    excess = distance - np.median(distance)
    spread = 1.4826 * np.median(np.abs(excess))
    # In a very even cohort, a small excess is many deviations; twice the usual distance is not.
    far = np.flatnonzero(excess > max(_OUTLIER_MADS * spread, np.log(4)))
    return list(pca.patients[far[np.argsort(-excess[far])]])


def batch_axis(pca: LayerComponents, batches: pd.Series) -> tuple[int, float] | None:
    """Return the leading axis that a batch explains most, and that share, if it is large.

    The share is omega squared, which allows for the number of batches.
    """
    codes, names = pd.factorize(batches.reindex(pca.patients))
    axes, codes = pca.axes[codes >= 0, :5], codes[codes >= 0]
    within_df = len(codes) - len(names)
    if len(names) < 2 or within_df < max(20, len(names)):
        return None
    axes = axes - axes.mean(axis=0)
    sums: Floats = pd.DataFrame(axes).groupby(codes).sum().to_numpy()
    total, between = (axes**2).sum(axis=0), (sums**2 / np.bincount(codes)[:, None]).sum(axis=0)
    noise = (total - between) / within_df
    shares = (between - (len(names) - 1) * noise) / (total + noise + 1e-12)
    best = int(shares.argmax())
    return (best, float(shares[best])) if shares[best] > _BATCH_SHARE else None
