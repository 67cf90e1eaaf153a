"""Nested evaluation: everything is fitted anew without each test fold."""

from collections import defaultdict
from dataclasses import dataclass, replace

import pandas as pd

from omicsnet.cohort.data import Cohort
from omicsnet.cohort.references import References
from omicsnet.evaluate.confounding import is_nested_in
from omicsnet.evaluate.target_features import explain
from omicsnet.evaluate.target_results import Assessment
from omicsnet.evaluate.target_verdict import assess
from omicsnet.model.embedder import Embedder
from omicsnet.model.head_calls import unguarded_calls
from omicsnet.prepare.splits import Splits
from omicsnet.prepare.studies import study_of, without_study_effects
from omicsnet.prepare.target import Target
from omicsnet.progress import Stopwatch
from omicsnet.settings.train import TrainSettings
from omicsnet.training.head import FittedHead, fit_head
from omicsnet.training.head_inputs import encode_training_set
from omicsnet.training.runtime import Runtime


@dataclass(frozen=True)
class Study:
    """All that a run with a target learns from."""

    # The layers and features that the model may read.
    cohort: Cohort
    target: Target
    # Both by patient: the model's covariates, and the columns of the rival that has no omics.
    covariates: pd.DataFrame
    clinical: pd.DataFrame
    splits: Splits
    # By repeated sample: the one that stands for it.
    repeats: dict[str, str]
    notes: tuple[str, ...]


@dataclass(frozen=True)
class Fit:
    """An encoder and its head, and the patients whom they saw."""

    embedder: Embedder
    fitted: FittedHead
    patients: pd.Index
    notes: tuple[str, ...]
    # Everyone, with several studies put on one scale by those patients.
    cohort: Cohort


def _erased(target: Target, study: pd.Series | None) -> dict[str, str]:
    """Warn of classes that the study gives away, since removing its effect removes them too."""
    if study is None or target.kind != "classes":
        return {}
    if not is_nested_in(study, target.values["subtype"]):
        return {}
    return {
        "caution": "The study all but gives the class away, so the two cannot be told apart, and "
        "removing the studies' effects also removes the classes' difference. prepare.study=null "
        "leaves both in."
    }


def learn_and_test(
    study: Study,
    settings: TrainSettings,
    references: References,
    runtime: Runtime,
    stopwatch: Stopwatch,
) -> tuple[Fit, Assessment]:
    """Return the final fit, which with one split is also the one tested, and the assessment."""
    splits, source = study.splits, study_of(study.cohort, settings.prepare.study)

    def fit(patients: pd.Index, runtime: Runtime) -> Fit:
        with stopwatch.stage("embed"):
            cohort = without_study_effects(study.cohort, source, fitted_to=patients)
            known = study.covariates.loc[study.target.among(patients).patients]
            encoded = encode_training_set(cohort, patients, known, settings, references, runtime)
        with stopwatch.stage("learn"):
            target = study.target.among(encoded.prepared.patients)
            fitted = fit_head(encoded, target, study.clinical, settings, runtime)
        notes = (*cohort.notes[len(study.cohort.notes) :], *encoded.prepared.notes, *fitted.notes)
        return Fit(encoded.embedder, fitted, encoded.prepared.patients, notes, cohort)

    fits, tables, rivals = {}, [], defaultdict(list)
    for name, training, test in splits:
        own = fits[name] = fit(
            training, runtime if splits.single else runtime.for_refit(settings.seed)
        )
        with stopwatch.stage("verdict"):
            twins = pd.Series(dict(zip(test, test, strict=True)) | study.repeats)
            twins = twins[twins.isin(test)]
            table, others = unguarded_calls(own.fitted.head, own.embedder, own.cohort, twins.index)
            table.insert(0, "fold", splits.fold[twins].to_numpy())
            tables.append(table)
            for rival, predicted in others.items():
                rivals[rival].append(predicted)
    final = fits["test"] if splits.single else fit(splits.fold.index, runtime)
    with stopwatch.stage("verdict"):
        # A class that a fold never saw has no probability there.
        last = final.fitted.head.output.columns
        tables = [table.assign(**{c: 0.0 for c in last if c not in table}) for table in tables]
        held_out = pd.concat(tables).sort_index()
        held_out = held_out[["fold", *last, *held_out.columns.drop(["fold", *last])]]
        whole = {name: pd.concat(own) for name, own in rivals.items() if len(own) == len(fits)}
        heads = {name: own.fitted.head for name, own in fits.items()}
        scheme = "of the test set" if splits.single else f"held out in {len(fits)} folds"
        found = assess(study.target, held_out, whole, heads, scheme)
        folds = [] if splits.single else [own.fitted for own in fits.values()]
        explanation = explain(final.fitted, folds, found.scores, settings.panel.tolerance)
    found = replace(found, sentences=_erased(study.target, source) | found.sentences)
    return final, replace(found, explanation=explanation, notes=(*study.notes, *final.notes))
