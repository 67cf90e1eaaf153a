"""A run's subtypes in another cohort."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import pandas as pd

from omicsnet.describe.results import Validation
from omicsnet.describe.validation import validate, validate_across
from omicsnet.errors import InputError
from omicsnet.evaluate.confounding import assess_confounding
from omicsnet.evaluate.prognosis import assess_prognosis
from omicsnet.evaluate.results import Verdict
from omicsnet.model.subtype_model import SubtypeModel
from omicsnet.progress import Stopwatch
from omicsnet.report.contents import Contents
from omicsnet.runs.overlap import overlap_caution
from omicsnet.runs.record import load_profile, load_prognosis
from omicsnet.runs.result import Run
from omicsnet.settings.predict import PredictSettings
from omicsnet.wording import counted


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
        # Finer subtypes are validated among the patients who are called as their parent.
        if (level := model.read(cohort, options).level) is None:
            raise InputError(
                f"No patient of {cohort.name} is called {model.within}, within which the model's "
                "subtypes lie. Use predict to see the calls and their reasons."
            )
        calls, crossing = model.warned(level.calls), level.crossing
        if model.parent is not None:
            cohort = cohort.subset(calls.index)
    called, own, seed = calls["subtype"], settings.describe, settings.seed
    labels = called.dropna()
    with stopwatch.stage("verdict"):
        if crossing is None:
            values = level.measured
            validation = validate(values, called, profile, model.probabilities, own, seed=seed)
        else:
            sizes = pd.Series(profile.patients, profile.subtypes).reindex(model.subtypes)
            found = validate_across(crossing.readings, called, sizes, own, seed=seed)
            validation = replace(found, conclusion=f"{found.conclusion} {crossing.description}")
        verdict = _outcomes(results, labels) if labels.nunique() > 1 else None
    if labels.empty:
        why = f" For {calls.index[0]}: {calls['reason'].iloc[0]}"
        validation = replace(validation, conclusion=validation.conclusion + why)
    said = [validation.conclusion, *_limits(validation, model)]
    said += [overlap_caution(run, labels.index), model.warning or ""]
    validation = replace(validation, conclusion=" ".join(filter(None, said)))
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


def _limits(validation: Validation, model: SubtypeModel) -> Iterator[str]:
    """Say what "validated" does not show."""
    if not validation.validated:
        return
    markers = len(validation.markers.drop_duplicates(["layer", "feature"]))
    yield f"This rests on {counted(markers, 'marker')}."
    if model.structure == "continuum":
        yield "In discovery the groups shaded into one another, and recurring does not change that."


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
