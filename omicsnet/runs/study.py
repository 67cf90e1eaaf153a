"""Reading what a run with a target learns from, and refusing what cannot serve."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from omicsnet.cohort.data import Cohort
from omicsnet.cohort.paths import user_path
from omicsnet.cohort.read import read_labels
from omicsnet.errors import InputError
from omicsnet.evaluate.nested import Study
from omicsnet.prepare.patients import usable_layers
from omicsnet.prepare.set_aside import find_set_aside
from omicsnet.prepare.splits import plan_splits
from omicsnet.prepare.target import (
    Target,
    check_target,
    classes,
    covariate_table,
    gives_away,
    outcome,
)
from omicsnet.runs.folder import is_finished
from omicsnet.runs.inputs import find_labels
from omicsnet.settings.train import TrainSettings, as_list
from omicsnet.wording import counted


def read_target(cohort: Cohort, settings: TrainSettings, labels: pd.Series | None) -> Target:
    """Return the target of the cohort's patients. `labels` is held in memory, if given."""
    if settings.labels is None:
        target = outcome(cohort, as_list(settings.outcome))
    else:
        source = find_labels(settings.labels, cohort)[0] if labels is None else labels
        if labels is None and isinstance(source, pd.Series) and not _of_run(settings.labels):
            target = classes(source, str(source.name), str(source.name))
        else:
            name = "the labels" if labels is not None else Path(settings.labels).name
            notes: list[str] = []
            target = classes(read_labels(source, cohort.patients, notes), name)
            target = replace(target, notes=(*notes, *target.notes))
    columns = cohort.clinical[list(target.columns)].drop(cohort.patients, errors="ignore")
    if unmeasured := int(columns.notna().any(axis=1).sum()):
        note = f"Not used: {counted(unmeasured, 'patient')} with {target.title} but no omics."
        target = replace(target, notes=(*target.notes, note))
    return target


def plan_study(cohort: Cohort, settings: TrainSettings, labels: pd.Series | None) -> Study:
    """Settle the target, the covariates and the folds before anything is fitted."""
    cohort, notes = usable_layers(cohort, settings)
    target = read_target(cohort, settings, labels)
    # Labels may well tell tumours from normal tissue.
    kinds = set(settings.prepare.set_aside) - ({"normals"} if target.kind == "classes" else set())
    aside = find_set_aside(cohort, kinds)
    repeats = _keeping_the_target(aside.repeats, target)
    patients = cohort.patients.drop([*aside.normals, *repeats])
    target = target.among(patients)
    check_target(target)
    covariates = covariate_table(cohort, as_list(settings.covariates), target)
    for name in settings.prepare.remove:
        if gives_away(cohort.column(name, setting="prepare.remove"), target, cohort):
            raise InputError(f"prepare.remove names {name!r}, which is the target. Leave it out.")
    usual = cohort.clinical.reindex(cohort.patients).filter(cohort.roles.adjustment)
    usual = usual[[name for name in usual if not gives_away(usual[name], target, cohort)]]
    splits = plan_splits(cohort, target, settings.folds, patients, settings.seed)
    notes = (*notes, *target.notes, *aside.notes, *splits.notes, *_of_run(settings.labels))
    if unknown := len(patients) - len(target.patients):
        notes += (f"{counted(unknown, 'patient')} without {target.title} trained the encoder.",)
    for name, count in covariates.loc[target.patients].isna().sum().items():
        if count:
            notes += (f"{name} is missing in {count:,}, who count as the training average.",)
    clinical = covariates if settings.covariates else usual
    return Study(cohort, target, covariates, clinical, splits, repeats, notes)


def _keeping_the_target(repeats: dict[str, str], target: Target) -> dict[str, str]:
    """Of samples that are one patient, one that has the target stands for the rest."""
    known = set(target.patients)
    better = {
        kept: other for other, kept in repeats.items() if other in known and kept not in known
    }
    pairs = {repeat: better.get(kept, kept) for repeat, kept in repeats.items()} | better
    return {repeat: kept for repeat, kept in pairs.items() if repeat != kept}


def _of_run(labels: str | None) -> tuple[str, ...]:
    if labels is None or not is_finished(user_path(labels)):
        return ()
    return (
        "The labels are a run's subtypes. If it found them in these patients, the score says how "
        "well they can be called from these layers, and is no evidence that they are real.",
    )
