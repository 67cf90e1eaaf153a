"""A run's subtypes in another cohort."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from omicsnet.describe.validation import validate
from omicsnet.evaluate.confounding import assess_confounding
from omicsnet.evaluate.prognosis import assess_prognosis
from omicsnet.evaluate.results import Verdict
from omicsnet.model.subtype_model import SubtypeModel, model_folder
from omicsnet.progress import Stopwatch
from omicsnet.report.contents import Contents
from omicsnet.runs.folder import SUBTYPES
from omicsnet.runs.jobs import read_subtypes
from omicsnet.runs.record import load_profile, load_prognosis
from omicsnet.runs.result import Run
from omicsnet.settings.predict import MatchSettings, PredictSettings


def validate_run(
    results: Contents, run: Path, model: SubtypeModel, match: MatchSettings, stopwatch: Stopwatch
) -> Run:
    """Assign the patients of `results.cohort`, and compare them with the run's own."""
    cohort, settings = results.cohort, results.settings
    options = PredictSettings(reference=settings.reference, layers=settings.layers, match=match)
    with stopwatch.stage("classify"):
        calls = model.warned(model.assign(cohort, options))
    labels = calls["subtype"].dropna()
    with stopwatch.stage("verdict"):
        validation = validate(
            model.analysed(cohort, options),
            calls["subtype"],
            load_profile(run),
            model.probabilities,
            settings.describe,
            seed=settings.seed,
        )
        verdict = _outcomes(results, labels) if labels.nunique() > 1 else None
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
        labels=labels,
        labels_source=run.name,
        verdict=verdict,
        validation=validation,
        discovery_prognosis=load_prognosis(run),
    )
    return Run(results, calls)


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
