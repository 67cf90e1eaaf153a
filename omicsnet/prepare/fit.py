"""Fitting a layer's transform to training patients."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from omicsnet.cohort.data import EXPRESSION_KINDS, Layer
from omicsnet.cohort.references import References
from omicsnet.prepare.covariates import fit_removal
from omicsnet.prepare.features import select_features
from omicsnet.prepare.normal_scores import fit_quantiles
from omicsnet.prepare.transform import LayerTransform, Neighbours
from omicsnet.settings.prepare import PrepareSettings
from omicsnet.stats.arrays import Floats

_MAX_REFERENCE_PATIENTS = 2000
# Adaptive scaling holds values within this many SDs of their feature's mean. It does not
# standardise: on a log scale, the features that vary most are the ones that tell subtypes apart.
_CLIP = 4.0


@dataclass(frozen=True)
class PreparedLayer:
    """A fitted transform, and what it made of the training patients."""

    transform: LayerTransform
    # The training patients, transformed. Every column is centred.
    inputs: pd.DataFrame
    notes: tuple[str, ...]
    sex_linked: tuple[str, ...]


def prepare_layer(
    layer: Layer,
    settings: PrepareSettings,
    references: References,
    covariates: pd.DataFrame | None = None,
    sex: pd.Series | None = None,
) -> PreparedLayer:
    """Fit to all the patients of `layer`, removing the effects of `covariates` (by patient)."""
    selection = select_features(layer, settings, references, sex)
    values = layer.analysed[selection.features]
    cells = values.to_numpy()
    means = np.asarray(np.nanmean(cells, axis=0, dtype=np.float64))
    transform = LayerTransform(tuple(selection.features), means, genes=selection.genes)
    binary = layer.scale == "binary"
    if settings.imputation == "knn" and not binary:
        # The transform must not keep these patients: `predict` fills from the layer's factors.
        step = -(-len(cells) // _MAX_REFERENCE_PATIENTS)
        filled = Neighbours(cells[::step], settings.neighbours).fill(cells)
        values = pd.DataFrame(filled, values.index, values.columns)
    if settings.scaling == "adaptive" and binary:
        transform = replace(transform, per_patient="burden")
    elif settings.scaling == "adaptive":
        reach = _CLIP * np.nanstd(cells, axis=0)
        transform = replace(transform, limits=np.stack([means - reach, means + reach]))
    elif settings.scaling == "normal" and not binary:
        transform = replace(transform, quantiles=fit_quantiles(cells))
    elif settings.scaling == "patient" and not binary:
        transform = replace(transform, per_patient="standardise")

    unscaled = transform.apply(values)
    inputs = unscaled.to_numpy()
    centre, factors = inputs.mean(axis=0, dtype=np.float64), _factors(inputs, layer, settings)
    inputs = (inputs - centre) * factors
    removal = None if covariates is None else fit_removal(inputs, covariates.loc[layer.patients])
    if removal is not None:
        inputs = removal.apply(inputs)
    return PreparedLayer(
        replace(transform, rescale=np.stack([centre, factors]), removal=removal),
        pd.DataFrame(inputs.astype(np.float32), unscaled.index, unscaled.columns),
        selection.notes,
        selection.sex_linked,
    )


def _factors(inputs: Floats, layer: Layer, settings: PrepareSettings) -> Floats:
    if settings.scaling == "minmax" and layer.kind in EXPRESSION_KINDS:
        return np.asarray(1 / np.maximum(np.ptp(inputs, axis=0), 1e-12), float)
    # A generic layer's features need not share a unit.
    if layer.kind == "generic" or settings.scaling == "normal":
        return np.asarray(1 / np.maximum(inputs.std(axis=0), 1e-12), float)
    return np.ones(inputs.shape[1])
