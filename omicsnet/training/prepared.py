"""The first step of every fit: layers prepared for embedding."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from omicsnet.cohort.data import Cohort, Layer
from omicsnet.cohort.references import References
from omicsnet.encoders.readers import Likelihood
from omicsnet.prepare.fit import prepare_layer
from omicsnet.prepare.patients import removed_covariates
from omicsnet.prepare.sex import sex_of
from omicsnet.prepare.transform import LayerTransform
from omicsnet.settings.prepare import PrepareSettings
from omicsnet.stats.arrays import Bools, Floats, Ints
from omicsnet.training.runtime import Runtime


@dataclass(frozen=True)
class Prepared:
    """The fitted transforms, and the training patients after them."""

    transforms: dict[str, LayerTransform]
    # By layer: those of `patients` who have it, in that order.
    inputs: dict[str, pd.DataFrame]
    patients: pd.Index
    notes: tuple[str, ...]
    sex_linked: tuple[str, ...]
    # The layers as they were read, for the patients of `inputs`.
    layers: dict[str, Layer]

    @property
    def presence(self) -> Bools:
        """Patients by layers: who has which."""
        return np.column_stack([self.patients.isin(x.index) for x in self.inputs.values()])

    def array(self, layer: str) -> Floats:
        """Return the layer's inputs."""
        return np.asarray(self.inputs[layer])

    def aligned(self, layer: str, values: Floats) -> Floats:
        """Give `values` a row for every patient, with NaN for those who lack the layer."""
        return np.asarray(pd.DataFrame(values, self.inputs[layer].index).reindex(self.patients))

    def measured(self, layer: str, likelihood: Likelihood) -> Floats:
        """Return the layer's features on the analysis scale, or as counts and then their depth."""
        own, transform = self.layers[layer], self.transforms[layer]
        features = list(transform.features)
        if likelihood == "negative_binomial":
            depth = own.values.sum(axis=1).clip(lower=1) / 1e6
            return np.column_stack([own.values[features], depth])
        if transform.genes is not None:
            return np.asarray(own.analysed[features].T.groupby(list(transform.genes)).mean().T)
        values = np.asarray(own.analysed[features])
        return values.clip(0, 1) if likelihood == "binomial" else values


def prepare(
    cohort: Cohort,
    patients: pd.Index,
    settings: PrepareSettings,
    references: References,
    runtime: Runtime,
) -> Prepared:
    """Fit each layer's transform to these patients alone."""
    covariates, sex = removed_covariates(cohort, settings), sex_of(cohort)
    measured = {name: layer.subset(patients) for name, layer in cohort.layers.items()}
    layers = {
        name: runtime.cached(prepare_layer, layer, settings, references, covariates, sex)
        for name, layer in measured.items()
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
        measured,
    )


def split_rows(patients: int, validation_share: float, seed: int) -> tuple[Ints, Ints]:
    """Return the rows for training and for validation, with at least two in each."""
    order = np.random.default_rng(seed).permutation(patients)
    held = int(np.clip(np.ceil(validation_share * patients), 2, patients - 2))
    return np.sort(order[held:]), np.sort(order[:held])
