"""A run's subtypes in another cohort."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from omicsnet.cohort.data import Cohort
from omicsnet.describe.validation import validate, validate_across
from omicsnet.errors import InputError
from omicsnet.evaluate.confounding import assess_confounding
from omicsnet.evaluate.prognosis import assess_prognosis
from omicsnet.evaluate.results import Verdict
from omicsnet.model.crossing import cross
from omicsnet.model.subtype_model import SubtypeModel, model_folder
from omicsnet.progress import Stopwatch
from omicsnet.report.contents import Contents
from omicsnet.runs.folder import SUBTYPES
from omicsnet.runs.jobs import read_subtypes
from omicsnet.runs.record import load_profile, load_prognosis
from omicsnet.runs.result import Run
from omicsnet.settings.predict import PredictSettings


def validate_run(
    results: Contents,
    run: Path,
    model: SubtypeModel,
    options: PredictSettings,
    stopwatch: Stopwatch,
) -> Run:
    """Assign the patients of `results.cohort`, and compare them with the run's own."""
    cohort, settings, profile = results.cohort, results.settings, load_profile(run)
    with stopwatch.stage("classify"):
        if model.parent is not None:
            cohort = _inside(cohort, model, options)
        crossing = cross(model, cohort, options) if options.crosses else None
        calls = model.warned(
            (crossing.calls if crossing else model.assign_with_rivals(cohort, options))[0]
        )
    called, own, seed = calls["subtype"], settings.describe, settings.seed
    labels = called.dropna()
    with stopwatch.stage("verdict"):
        if crossing is None:
            values = model.analysed(cohort, options)
            validation = validate(values, called, profile, model.probabilities, own, seed=seed)
        else:
            sizes = pd.Series(profile.patients, profile.subtypes).reindex(model.subtypes)
            found = validate_across(crossing.readings, called, sizes, own, seed=seed)
            validation = replace(found, conclusion=f"{found.conclusion} {crossing.description}")
        verdict = _outcomes(results, labels) if labels.nunique() > 1 else None
    if labels.empty:
        why = f" For {calls.index[0]}: {calls['reason'].iloc[0]}"
        validation = replace(validation, conclusion=validation.conclusion + why)
    if seen := _training_patients(run).isin(labels.index).sum():
        caveat = (
            f" This is no independent test: {seen:,} of the patients called have the identifiers "
            "of the run's own patients."
        )
        validation = replace(validation, conclusion=validation.conclusion + caveat)
    if model.warning:
        validation = replace(validation, conclusion=f"{validation.conclusion} {model.warning}")
    results = replace(
        results,
        settings=replace(settings, report=model.styling(settings.report)),
        cohort=cohort,
        matching=crossing.description if crossing else None,
        labels=labels,
        labels_source=run.name,
        verdict=verdict,
        validation=validation,
        discovery_prognosis=load_prognosis(run),
    )
    return Run(results, calls)


def _inside(cohort: Cohort, model: SubtypeModel, options: PredictSettings) -> Cohort:
    """Finer subtypes are validated among the patients who are called as their parent."""
    calls = model.assign(cohort, options)
    if not len(inside := calls.index[calls["parent_subtype"] == model.within]):
        raise InputError(
            f"No patient of {cohort.name} is called {model.within}, within which the model's "
            "subtypes lie. Use predict to see the calls and their reasons."
        )
    return cohort.subset(inside)


def _training_patients(run: Path) -> pd.Index:
    """`run` may be the model folder in a run. One that was copied out of it names nobody."""
    folder = model_folder(run)
    in_a_run = folder.name == "model" and (folder.parent / SUBTYPES).is_file()
    return read_subtypes(folder.parent).index if in_a_run else pd.Index([])


def _outcomes(results: Contents, labels: pd.Series) -> Verdict:
    """A classifier cuts any cohort into groups, so their structure is not tested."""
    cohort, settings = results.cohort, results.settings
    level = settings.verdict.level
    prognosis = assess_prognosis(
        cohort, labels, settings.prognosis, seed=settings.seed, level=level
    )
    confounding = assess_confounding(cohort, labels, level=level)
    said = {"prognosis": prognosis.sentences, "confounding": confounding.sentences}
    sentences = {topic: " ".join(text) for topic, text in said.items() if text}
    return Verdict(None, None, prognosis, confounding, None, None, sentences)
