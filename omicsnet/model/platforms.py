"""Carrying a cohort from another platform onto the training scale, when the user asks."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from omicsnet.cohort.data import Cohort, Layer
from omicsnet.cohort.identifiers import match_patients
from omicsnet.cohort.read import read_cohort
from omicsnet.cohort.references import References
from omicsnet.cohort.tables import read_names
from omicsnet.errors import InputError
from omicsnet.model.profiles import LayerProfile, expectations
from omicsnet.settings.predict import PredictSettings

# Fewer patients give no usable mean and spread.
MIN_PATIENTS = 10


def read_matched(options: PredictSettings, profiles: Mapping[str, LayerProfile]) -> Cohort | None:
    """Return the training patients whom the settings name, or None if they ask for no matching."""
    settings = options.match
    ways = [settings.column is not None, settings.patients is not None, settings.everyone]
    if settings.cohort is None and not any(ways) and not settings.values:
        return None
    if settings.cohort is None or sum(ways) != 1 or ways[0] != bool(settings.values):
        raise InputError(
            "Standardising assumes the same case mix, so name the training patients who are like "
            "the new ones. Give match.cohort=DIR and one of: match.column=NAME with "
            "match.values=[...], match.patients=FILE, or match.everyone=true."
        )
    cohort = read_cohort(
        Path(settings.cohort).expanduser(),
        References(None if options.reference is None else Path(options.reference)),
        layers=list(profiles),
        expected=expectations(profiles),
    )
    if settings.column is not None:
        column = cohort.column(settings.column, setting="match.column")
        text = column.dropna().astype(str).str.removesuffix(".0")
        wanted = [str(value) for value in settings.values]
        if unknown := sorted(set(wanted) - set(text)):
            raise InputError(
                f"match.values names {unknown[0]!r}, which no patient has in {settings.column!r}. "
                f"Choose from: {', '.join(sorted(set(text))[:20])}."
            )
        return cohort.subset(text.index[text.isin(wanted)])
    if settings.patients is not None:
        names = read_names(Path(settings.patients).expanduser())
        return cohort.subset(sorted(match_patients(settings.patients, names, cohort.patients)))
    return cohort


def can_standardise(profile: LayerProfile) -> bool:
    """Mutations and copy-number calls mean the same on every platform."""
    return profile.scale not in ("binary", "calls")


def standardise(profile: LayerProfile, layer: Layer, like: Cohort) -> pd.DataFrame:
    """Give each feature of `layer` the mean and spread that it has in the patients of `like`."""
    counts = {
        "the new cohort": len(layer.patients),
        "the matched training patients": len(like.layers[layer.name].patients)
        if layer.name in like.layers
        else 0,
    }
    for who, count in counts.items():
        if count < MIN_PATIENTS:
            raise InputError(
                f"Standardising {layer.name} needs {MIN_PATIENTS} or more patients on each side, "
                f"but {count} of {who} have it. Give more patients, or leave it out with layers=."
            )
    matched = profile.analysed(like.layers[layer.name])
    covered = matched.notna().to_numpy().mean() >= 0.5
    distance = np.median(profile.factors.distance(matched.to_numpy(np.float64)))
    if not covered or distance > profile.patient_limits["distance"]:
        raise InputError(
            f"The {layer.name} values of {like.name} are unlike those that the model learned from. "
            "match.cohort must be the training cohort."
        )
    values = profile.analysed(layer, layer.scale).astype(np.float64)
    spread = values.std()
    # A feature that does not vary says nothing about any patient, and counts as absent.
    values = (values - values.mean()) / spread.where(spread > 0) * matched.std() + matched.mean()
    return values.clip(0, 1) if profile.scale == "beta" else values
