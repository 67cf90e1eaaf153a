"""Measuring a training layer, so that new patients can be compared with it."""

from collections.abc import Iterable

import numpy as np
from scipy import special

from omicsnet.cohort.data import Layer
from omicsnet.model.profiles import (
    LayerProfile,
    Library,
    coherence,
    mean_distance,
    standard_scores,
)
from omicsnet.stats.arrays import Floats
from omicsnet.stats.groups import group_moments

_MAX_PATIENTS = 600
_MAX_AXES = 30
_FOLDS = 3
# The share of real patients whom the limits are set by, at the far end, and the room beyond them.
_TAIL = 0.01
_DISTANCE_MARGIN = 1.25
_COHERENCE_MARGIN = 0.9
# The chance that noise passes for a tumour, in a layer whose patients all stand clear of noise.
_NOISE_PASSES = 1e-5


def profile_layer(layer: Layer, features: Iterable[str]) -> LayerProfile:
    """Set the limits by patients who were held out from the means and axes they are measured by."""
    names = tuple(sorted(set(features)))
    generator = np.random.default_rng(0)
    patients = generator.permutation(layer.patients.sort_values())[:_MAX_PATIENTS]
    values = layer.analysed.loc[patients, list(names)].to_numpy(np.float32)
    mean, spread = _mean_and_spread(values)
    axes = _leading_axes(standard_scores(values, mean, spread), generator)
    distances, coherences = [], []
    folds = min(_FOLDS, len(values))
    for fold in range(folds):
        held = np.arange(len(values)) % folds == fold
        scores = standard_scores(values, *_mean_and_spread(values[~held]))
        distances.append(mean_distance(scores[held]))
        coherences.append(coherence(scores[held], _leading_axes(scores[~held], generator)))
    noise = special.chdtri(axes.shape[1], _NOISE_PASSES) / axes.shape[1]
    lowest = _COHERENCE_MARGIN * np.quantile(np.concatenate(coherences), _TAIL)
    return LayerProfile(
        layer.kind,
        layer.scale,
        names,
        mean,
        spread,
        axes,
        max_distance=_DISTANCE_MARGIN * float(np.quantile(np.concatenate(distances), 1 - _TAIL)),
        min_coherence=float(min(noise, lowest)),
        library=_library(layer) if layer.scale == "counts" else None,
    )


def _mean_and_spread(values: Floats) -> tuple[Floats, Floats]:
    moments = group_moments(values, np.zeros(len(values), dtype=int), groups=1)
    spread = np.nan_to_num(np.sqrt(moments.variance))
    # A feature that hardly varied would otherwise turn any change into a huge score.
    floor = 0.2 * np.median(spread[spread > 0]) if spread.any() else 1.0
    mean, spread = np.nan_to_num(moments.means[0]), np.maximum(spread, floor)
    return mean.astype(np.float32), spread.astype(np.float32)


def _leading_axes(scores: Floats, generator: np.random.Generator) -> Floats:
    """Return the principal axes that stand above those of independent features, or the first."""
    scores = np.nan_to_num(scores)
    rows, columns = scores.shape
    count = max(1, min(_MAX_AXES, rows // 2, columns // 4))
    basis = generator.standard_normal((rows, count), dtype=np.float32)
    for _ in range(2):
        basis = np.linalg.qr(scores @ (scores.T @ basis))[0]
    axes, singular, _ = np.linalg.svd(scores.T @ basis, full_matrices=False)
    edge = (np.sqrt(rows) + np.sqrt(columns)) * scores.std() * 0.8
    return np.asarray(axes[:, : max(1, np.count_nonzero(singular > edge))])


def _library(layer: Layer) -> Library:
    counts = layer.values
    shares = counts.div(counts.sum(axis=1).clip(lower=1), axis=0).mean().fillna(0).sort_index()
    return Library(tuple(shares.index), shares.to_numpy(np.float64) / float(shares.sum()))
