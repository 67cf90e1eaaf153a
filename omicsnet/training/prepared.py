"""The first step of every fit: layers prepared for embedding."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from omicsnet.cohort.data import Cohort
from omicsnet.cohort.references import References
from omicsnet.prepare.fit import prepare_layer
from omicsnet.prepare.patients import removed_covariates
from omicsnet.prepare.sex import sex_of
from omicsnet.prepare.transform import LayerTransform
from omicsnet.settings.prepare import PrepareSettings
from omicsnet.stats.arrays import Ints
from omicsnet.training.runtime import Runtime


@dataclass(frozen=True)
class Prepared:
    transforms: dict[str, LayerTransform]
    # By layer: those of `patients` who have it, in that order.
    inputs: dict[str, pd.DataFrame]
    patients: pd.Index
    notes: tuple[str, ...]
    sex_linked: tuple[str, ...]


def prepare(
    cohort: Cohort,
    patients: pd.Index,
    settings: PrepareSettings,
    references: References,
    runtime: Runtime,
) -> Prepared:
    """Fit each layer's transform to these patients alone."""
    covariates, sex = removed_covariates(cohort, settings), sex_of(cohort)
    layers = {
        name: runtime.cached(
            prepare_layer, layer.subset(patients), settings, references, covariates, sex
        )
        for name, layer in cohort.layers.items()
    }
    notes = [note for layer in layers.values() for note in layer.notes]
    if settings.remove:
        notes.append(f"The effect of {', '.join(settings.remove)} was removed from every layer.")
    return Prepared(
        {name: layer.transform for name, layer in layers.items()},
        {name: layer.inputs for name, layer in layers.items()},
        patients,
        tuple(notes),
        tuple(dict.fromkeys(name for layer in layers.values() for name in layer.sex_linked)),
    )


def split_rows(patients: int, validation_share: float, seed: int) -> tuple[Ints, Ints]:
    """Return the rows for training and for validation, with at least two in each."""
    order = np.random.default_rng(seed).permutation(patients)
    held = int(np.clip(np.ceil(validation_share * patients), 2, patients - 2))
    return np.sort(order[held:]), np.sort(order[:held])
