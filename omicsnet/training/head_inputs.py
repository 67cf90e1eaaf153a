"""Preparing and encoding one training set, for a head. Patients without a target take part."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from omicsnet.cohort.data import Cohort
from omicsnet.cohort.references import References
from omicsnet.errors import InputError
from omicsnet.model.embedder import Embedder
from omicsnet.model.head import Blocks
from omicsnet.prepare.design import Design, fit_design
from omicsnet.prepare.patients import MIN_PATIENTS
from omicsnet.settings.cluster import ClusterSettings
from omicsnet.settings.train import TrainSettings
from omicsnet.stats.arrays import Bools, Floats
from omicsnet.training.embedding import fit_embedding
from omicsnet.training.prepared import Prepared, prepare
from omicsnet.training.results import Discovery
from omicsnet.training.runtime import Runtime

# What the columns that are no layer's features are called.
COVARIATES, CODES = "(covariates)", "(codes)"


@dataclass(frozen=True)
class Encoded:
    """The fitted steps before a head, and the training patients after them."""

    prepared: Prepared
    embedder: Embedder
    blocks: Blocks
    design: Design
    # By training patient.
    codes: pd.DataFrame
    clinical: pd.DataFrame

    @property
    def columns(self) -> pd.MultiIndex:
        """The `layer` and `feature` of each of the head's inputs."""
        terms = ["intercept", *(term for each in self.design.covariates for term in each.terms)]
        layers = {name: frame.columns for name, frame in self.prepared.inputs.items()}
        named = {COVARIATES: terms, **layers, CODES: self.codes.columns}
        blocks = np.repeat(list(named), list(map(len, named.values())))
        features = np.concatenate([np.asarray(names, object) for names in named.values()])
        return pd.MultiIndex.from_arrays([blocks, features], names=["layer", "feature"])

    def presence(self, patients: pd.Index) -> Bools:
        """Return these patients by layers."""
        return np.asarray(self.prepared.presence[self.prepared.patients.get_indexer(patients)])

    def inputs(self, patients: pd.Index, shown: Bools | None = None) -> Floats:
        """Return the head's inputs, from all of each patient's layers or from those `shown`."""
        prepared = self.prepared.inputs
        if shown is None:
            codes = self.codes.loc[patients].to_numpy(np.float32)
            blocks = self.blocks.join(codes, prepared, patients, self.presence(patients))
        else:
            blocks = self.blocks(self.embedder, prepared, patients, shown)
        return np.hstack([self.design(self.clinical.loc[patients]), blocks], dtype=np.float32)


def encode_training_set(
    cohort: Cohort,
    patients: pd.Index,
    covariates: pd.DataFrame,
    settings: TrainSettings,
    references: References,
    runtime: Runtime,
) -> Encoded:
    """Fit to `patients` alone. `covariates` holds those of them who have the target."""
    sizes = cohort.presence.loc[patients].sum()
    cohort = cohort.select(list(sizes.index[sizes >= min(MIN_PATIENTS, sizes.max())]))
    patients = patients.intersection(cohort.patients)
    settings = replace(settings.for_target(), cluster=ClusterSettings(refits=0))
    prepared = prepare(cohort, patients, settings.prepare, references, runtime)
    found = fit_embedding(cohort, prepared, settings, runtime, lambda e: Discovery(e, None))
    if failure := found.embedding.failure:
        raise InputError(f"{failure} Change the autoencoder's settings, or leave them out.")
    embedder = found.embedding.embedder
    codes = embedder.place(embedder.read_prepared(prepared.inputs), patients)
    centre, scale = codes.mean().to_numpy(), _unit_scale(codes - codes.mean())
    codes = (codes - centre) * scale
    scales, decoders = {}, {}
    for name, values in prepared.inputs.items():
        own, scales[name] = codes.loc[values.index].to_numpy(), _unit_scale(values)
        inverse = np.linalg.solve(own.T @ own + np.eye(own.shape[1]), own.T)
        decoders[name] = (inverse * scales[name]).astype(np.float32) @ values.to_numpy()
    blocks = Blocks(centre, scale, scales, decoders)
    return Encoded(prepared, embedder, blocks, fit_design(covariates), codes, covariates)


def _unit_scale(centred: pd.DataFrame) -> float:
    return float(np.sqrt(len(centred)) / max(float(np.linalg.norm(centred.to_numpy())), 1e-12))
