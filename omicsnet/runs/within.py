"""A run within one subtype of an earlier run."""

from dataclasses import replace
from pathlib import Path
from typing import TypeVar

import pandas as pd

from omicsnet.cohort.data import Cohort
from omicsnet.errors import InputError
from omicsnet.model.subtype_model import SubtypeModel
from omicsnet.runs.configure import read_config
from omicsnet.runs.folder import CONFIG
from omicsnet.runs.jobs import read_subtypes, read_summary
from omicsnet.settings.train import TrainSettings, WithinSettings
from omicsnet.wording import listed

Settings = TypeVar("Settings", bound=TrainSettings)


def parent_model(within: WithinSettings) -> SubtypeModel:
    """Return the earlier run's model."""
    read_summary(run := Path(str(within.run)).expanduser())
    return SubtypeModel.load(run)


def with_parent_inputs(settings: Settings) -> Settings:
    """Name the subtype as the earlier run first did and, if none is given, take its cohort."""
    within = settings.within
    if within.run is None:
        return settings
    names = parent_model(within).shown_names
    found = [own for own, shown in names.items() if within.subtype in (own, shown)]
    if not found:
        raise InputError(
            f"within.subtype names {within.subtype!r}, but the subtypes of {within.run} are "
            f"{listed(names.values())}."
        )
    cohort = settings.cohort or read_config(Path(within.run) / CONFIG)["cohort"]
    return replace(settings, cohort=cohort, within=replace(within, subtype=found[0]))


def members(cohort: Cohort, within: WithinSettings) -> Cohort:
    """Keep the subtype's patients: as the earlier run called them, or else as its model does."""
    if within.run is None:
        return cohort
    model, run = parent_model(within), Path(within.run)
    name, calls = model.shown_names[str(within.subtype)], read_subtypes(run)
    # Another cohort may reuse the identifiers.
    sums = set(read_summary(run)["checksums"].values())
    if sums.isdisjoint(cohort.checksums.values()) and (sums or cohort.checksums):
        calls = calls.iloc[:0]
    if len(new := cohort.patients.difference(calls.index)):
        assigned = model.assign(cohort.subset(new))["subtype"].map(model.shown_names)
        calls = pd.concat([calls, assigned])
    kept = cohort.patients[calls.reindex(cohort.patients) == name]
    if kept.empty:
        raise InputError(f"No patient of {cohort.name} is called {name} by {within.run}.")
    step = f"in {name} of the earlier run", len(kept)
    return replace(cohort.subset(kept), attrition=(*cohort.attrition, step))
