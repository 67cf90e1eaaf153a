"""A run within one subtype of an earlier run."""

from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from omicsnet.cohort.data import STUDY, Cohort
from omicsnet.cohort.paths import user_path
from omicsnet.errors import InputError
from omicsnet.model.subtype_model import SubtypeModel
from omicsnet.prepare.studies import study_of, without_study_effects
from omicsnet.runs.configure import read_config
from omicsnet.runs.folder import CONFIG
from omicsnet.runs.jobs import read_subtypes, read_summary
from omicsnet.settings.predict import PredictSettings
from omicsnet.settings.train import TrainSettings, WithinSettings
from omicsnet.wording import listed

Settings = TypeVar("Settings", bound=TrainSettings)


def parent_model(within: WithinSettings) -> SubtypeModel:
    """Return the earlier run's model."""
    read_summary(run := user_path(str(within.run)))
    if (model := SubtypeModel.load(run)).head is not None:
        raise InputError(
            f"within.run names {run}, which learned a target. Name a run that found subtypes, or "
            "choose the patients with include."
        )
    return model


def with_parent_inputs(settings: Settings) -> Settings:
    """Name the subtype as the earlier run first did and, if none is given, take its cohort."""
    within = settings.within
    if within.run is None:
        return settings
    names = (model := parent_model(within)).shown_names
    if taken := set(settings.report.names.values()) & set(model.all_names.values()):
        raise InputError(f"report.names gives {listed(taken)}, as the earlier run does. Rename it.")
    found = [own for own, shown in names.items() if within.subtype in (own, shown)]
    if not found:
        raise InputError(
            f"within.subtype names {within.subtype!r}, but the subtypes of {within.run} are "
            f"{listed(names.values())}."
        )
    earlier = read_config(Path(within.run) / CONFIG)
    settings = replace(settings, within=replace(within, subtype=found[0]))
    if settings.prepare.study == STUDY:
        study = earlier["prepare"].get("study")
        settings = replace(settings, prepare=replace(settings.prepare, study=study))
    return replace(settings, cohort=settings.cohort or earlier["cohort"])


def members(cohort: Cohort, within: WithinSettings, predicting: PredictSettings | None) -> Cohort:
    """Keep the subtype's patients: the earlier run's own or, in another cohort, its model's."""
    if within.run is None:
        return cohort
    model, run = parent_model(within), Path(within.run)
    name, calls = model.shown_names[str(within.subtype)], read_subtypes(run)
    # Another cohort may reuse the identifiers. Tables in memory have no checksums.
    sums = set(read_summary(run)["checksums"].values())
    same = not sums.isdisjoint(cohort.checksums.values()) or not (sums or cohort.checksums)
    why = ""
    if same and calls.index.isin(cohort.patients).any():
        cohort, earlier = (
            cohort.subset(calls.index.intersection(cohort.patients)),
            read_config(run / CONFIG),
        )
        if predicting is None:
            # Both levels are to be on one scale, and a subtype alone shows its studies poorly.
            study = study_of(cohort, earlier["prepare"].get("study"))
            cohort = without_study_effects(cohort, study, earlier["layers"])
    else:
        options = predicting and PredictSettings(platform="other" if predicting.crosses else "same")
        assigned = model.assign(cohort, options or PredictSettings())
        calls, why = assigned["subtype"].map(model.shown_names), assigned["reason"].iloc[0]
    kept = cohort.patients[calls.reindex(cohort.patients) == name]
    if kept.empty:
        raise InputError(f"No patient of {cohort.name} is called {name} by {run}. {why}".strip())
    step = f"in {name} of the earlier run", len(kept)
    return replace(cohort.part(kept), attrition=(*cohort.attrition, step))
