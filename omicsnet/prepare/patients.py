"""Which patients and features a fit may use."""

from dataclasses import replace

import numpy as np
import pandas as pd

from omicsnet.cohort.data import Cohort
from omicsnet.errors import InputError
from omicsnet.prepare.feature_list import keep_listed_features
from omicsnet.settings.prepare import PrepareSettings
from omicsnet.settings.train import TrainSettings

MIN_PATIENTS = 10


def usable_layers(cohort: Cohort, settings: TrainSettings) -> tuple[Cohort, tuple[str, ...]]:
    """Keep the layers and features asked for, and in each layer the patients really measured."""
    cohort = cohort.select(settings.layers)
    layers = dict(cohort.layers)
    notes: list[str] = []
    if settings.features is not None:
        cut, notes = keep_listed_features(layers, settings.features, settings.features_in)
        layers |= cut
    elif settings.features_in:
        raise InputError("features_in says which layers a list is about. Give features=FILE too.")
    for name, layer in layers.items():
        missing = np.isnan(layer.values.to_numpy())
        # Features that will be dropped for everyone do not count against a patient.
        gaps = missing.view(np.uint8)
        counted = gaps.sum(0, np.int32) / max(len(gaps), 1) <= settings.prepare.max_missing_share
        lacking = gaps.sum(1, np.int32) - gaps[:, ~counted].sum(1, np.int32)
        share = lacking / counted.sum() if counted.any() else missing.all(axis=1)
        limit = settings.prepare.max_patient_missing_share if layer.kind == "methylation" else 1
        lost = (share > limit) | (share == 1)
        if lost.any():
            layers[name] = layer.subset(layer.patients[~lost])
            notes.append(
                f"{name}: {lost.sum():,} patients lack too many values to count as measured."
            )
    return replace(cohort, layers=layers), tuple(notes)


def eligible_patients(cohort: Cohort, settings: TrainSettings) -> pd.Index:
    """The patients who may take part in discovery."""
    patients = cohort.patients if settings.autoencoder.any_layers else cohort.complete_patients
    if len(patients) < MIN_PATIENTS:
        sides = "; ".join(
            f"{name} has {len(layer.patients)}, such as {', '.join(layer.patients[:3])}"
            for name, layer in cohort.layers.items()
        )
        raise InputError(
            f"{cohort.name}: {len(patients)} patients have the layers needed, and finding subtypes "
            f"takes at least {MIN_PATIENTS} ({sides}). Check that the identifiers match, or choose "
            "fewer layers with layers=[...]."
        )
    if settings.prepare.follow_up_days is None:
        return patients
    shortest, longest = settings.prepare.follow_up_days
    outcome = cohort.endpoints.get(settings.screen.endpoint)
    time = pd.Series(dtype=float) if outcome is None else outcome["time"]
    followed = patients[time.reindex(patients).between(shortest, longest)]
    if len(followed) < MIN_PATIENTS:
        name = settings.screen.endpoint
        raise InputError(
            f"{cohort.name}: {len(followed)} patients have {name}_time between {shortest:g} and "
            f"{longest:g} days and an {name}_event, and this method takes at least {MIN_PATIENTS}. "
            "Add those to the clinical table, or use method=shared, which needs no survival."
        )
    return followed


def removed_covariates(cohort: Cohort, settings: PrepareSettings) -> pd.DataFrame | None:
    """The clinical columns that `prepare.remove` names, for every patient."""
    columns = {name: cohort.column(name, setting="prepare.remove") for name in settings.remove}
    for name, column in columns.items():
        levels = column.nunique()
        if levels < 2 or (column.dtype == object and levels > column.count() / 2):
            raise InputError(
                f"prepare.remove names {name!r}, which has {levels} different values among "
                f"{column.count()} patients. Name a number that varies, or a grouping."
            )
    return pd.DataFrame(columns) if columns else None
