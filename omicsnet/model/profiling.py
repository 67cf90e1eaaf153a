"""Fitting a layer's factor model, and the limits that new patients must keep within."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from omicsnet.cohort.data import Layer
from omicsnet.model.factors import FactorModel, standard_scores
from omicsnet.model.limits import GENOMIC_KINDS, MIN_COHORT, UPPER_LIMITS, Check, figures
from omicsnet.model.profiles import LayerProfile, Library
from omicsnet.stats.arrays import Floats
from omicsnet.stats.groups import group_moments

# These bound the time that the fit takes.
_MAX_PATIENTS = 600
_MAX_FACTORS = 30
_FOLDS = 5
# No feature is taken to be explained better than this, or it would outweigh the others.
_LEAST_NOISE = 0.1
# The share of held-out patients who are past the limit for one patient.
_PATIENT_TAIL = 0.01
# The same for a file, most of which must be past its limit: no subgroup of over twice this share
# can be. A new batch drifts away from the training data, so the upper limits leave more room.
_UPPER_TAIL, _LOWER_TAIL = 0.05, 0.1
# Figures within this ratio of each other count as alike. With thousands of features, patients
# differ so little that a percentile alone would take a harmless batch effect for another disease.
_MARGIN = 1.25


def profile_layer(layer: Layer, features: Iterable[str], labels: pd.Series) -> LayerProfile:
    """Set the limits by patients who were held out from the factor model that measures them.

    `labels` holds the subtypes of any of the layer's patients.
    """
    names = tuple(sorted(set(features)))
    generator = np.random.default_rng(0)
    patients = generator.permutation(layer.patients.sort_values())[:_MAX_PATIENTS]
    values = layer.analysed.loc[patients, list(names)].to_numpy(np.float32)
    factors = fit_factors(values, generator)
    fold_of, parts = np.arange(len(values)) % _FOLDS, []
    for held in (fold_of == fold for fold in np.unique(fold_of)):
        others = fit_factors(values[~held], generator)
        measured = figures(others, values[held], binary=layer.scale == "binary")
        parts.append(pd.DataFrame(measured, patients[held]))
    held_out = pd.concat(parts)
    return LayerProfile(
        layer.kind,
        layer.scale,
        names,
        factors,
        _patient_limits(held_out),
        _cohort_limits(held_out, labels, layer),
        shows_tissue=layer.kind not in GENOMIC_KINDS,
        library=_library(layer) if layer.scale == "counts" else None,
    )


def fit_factors(values: Floats, generator: np.random.Generator) -> FactorModel:
    """Take as factors the principal components that stand above noise, or else the first."""
    mean, spread = _mean_and_spread(values)
    scores = standard_scores(values, mean, spread)
    absent = np.isnan(scores)
    scores[absent] = 0
    rows, columns = scores.shape
    count = max(1, min(_MAX_FACTORS, rows // 2, columns // 4))
    basis = generator.standard_normal((rows, count), dtype=np.float32)
    for _ in range(2):
        basis = np.linalg.qr(scores @ (scores.T @ basis))[0]
    axes, singular, _ = np.linalg.svd(scores.T @ basis, full_matrices=False)
    squares = np.einsum("ij,ij->j", scores, scores)
    # Most of the largest singular value that independent features would give.
    edge = 0.8 * (np.sqrt(rows) + np.sqrt(columns)) * np.sqrt(squares.sum() / max(scores.size, 1))
    count = max(1, np.count_nonzero(singular > edge))
    components = axes[:, :count] * singular[:count]
    freedom = np.maximum(rows - absent.sum(axis=0) - count - 1, 1)
    noise = np.maximum((squares - np.square(components).sum(axis=1)) / freedom, _LEAST_NOISE)
    loadings = components / np.sqrt(max(rows - 1, 1))
    return FactorModel(mean, spread, loadings.astype(np.float32), noise.astype(np.float32))


def _patient_limits(held_out: pd.DataFrame) -> dict[Check, float]:
    """The residual uses up the share of real patients who may fail, so the others get a margin."""
    low, median, high = (held_out.quantile(q) for q in (_PATIENT_TAIL, 0.5, 1 - _PATIENT_TAIL))
    return {
        "distance": float(high["distance"] * _MARGIN),
        "relative_residual": float(
            max(high["relative_residual"], median["relative_residual"] * _MARGIN)
        ),
        "signal": float(low["signal"] / _MARGIN),
    }


def _cohort_limits(held_out: pd.DataFrame, labels: pd.Series, layer: Layer) -> dict[Check, float]:
    """Each limit also takes in three quarters of every subtype, however rare or extreme."""
    checks: list[Check] = ["distance", "residual", "signal"]
    if layer.scale == "binary":
        checks.append("frequency")
    elif layer.kind not in GENOMIC_KINDS:
        checks.append("spread")
    subtypes = held_out.groupby(labels.reindex(held_out.index))
    groups = [held_out, *(group for _, group in subtypes if len(group) >= MIN_COHORT)]
    limits = {}
    for check in checks:
        figure = held_out[check]
        if check in UPPER_LIMITS:
            quartiles = (group[check].quantile(0.75) for group in groups)
            limit = max(figure.quantile(1 - _UPPER_TAIL), figure.median() * _MARGIN, *quartiles)
        else:
            quartiles = (group[check].quantile(0.25) for group in groups)
            limit = min(figure.quantile(_LOWER_TAIL), figure.median() / _MARGIN, *quartiles)
        if np.isfinite(limit):
            limits[check] = float(limit)
    return limits


def _mean_and_spread(values: Floats) -> tuple[Floats, Floats]:
    moments = group_moments(values, np.zeros(len(values), dtype=int), groups=1)
    spread = np.nan_to_num(np.sqrt(moments.variance))
    # A feature that hardly varied would otherwise turn any change into a huge score.
    floor = 0.2 * np.median(spread[spread > 0]) if spread.any() else 1.0
    mean, spread = np.nan_to_num(moments.means[0]), np.maximum(spread, floor)
    return mean.astype(np.float32), spread.astype(np.float32)


def _library(layer: Layer) -> Library:
    counts = layer.values
    shares = counts.div(counts.sum(axis=1).clip(lower=1), axis=0).mean().fillna(0).sort_index()
    return Library(tuple(shares.index), shares.to_numpy(np.float64) / float(shares.sum()))
