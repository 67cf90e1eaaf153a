"""Reports without discovery: on given labels, on a model's calls, or on a finished run again."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from omicsnet.cohort.checks import check_cohort
from omicsnet.cohort.read import read_labels
from omicsnet.cohort.references import References
from omicsnet.errors import InputError
from omicsnet.evaluate.judge import judge
from omicsnet.model.subtype_model import SubtypeModel
from omicsnet.prepare.set_aside import find_set_aside
from omicsnet.prepare.studies import study_of
from omicsnet.progress import Stopwatch
from omicsnet.report.contents import Contents
from omicsnet.runs.folder import open_run_folder
from omicsnet.runs.inputs import (
    absolute,
    check_settings_against,
    chosen_patients,
    find_labels,
    load_cohort,
    open_references,
    pinned,
    training_inputs,
)
from omicsnet.runs.jobs import read_summary
from omicsnet.runs.record import is_record_of
from omicsnet.runs.redo import as_trained, check_same_data, over_the_runs_own, restore
from omicsnet.runs.result import Run
from omicsnet.runs.stages import described, first_results, on_one_scale
from omicsnet.runs.validation import validate_run
from omicsnet.runs.write import write_into
from omicsnet.settings.train import DescribeCommandSettings
from omicsnet.threads import use_threads
from omicsnet.training.discover import embed
from omicsnet.training.results import Discovery
from omicsnet.training.runtime import Runtime

_ONE_SOURCE = (
    "describe takes exactly one of labels=FILE (subtypes made anywhere), model=RUN (a run's "
    "subtypes in another cohort) and run=RUN (a run's report, made again)."
)


def run_description(
    settings: DescribeCommandSettings, source: Any = None, labels: pd.Series | None = None
) -> Run:
    """Describe, and write a run folder."""
    with open_run_folder(settings.out) as folder:
        return write_into(folder, describe(settings, source, labels))


def describe(
    settings: DescribeCommandSettings, source: Any = None, labels: pd.Series | None = None
) -> Run:
    """`source` and `labels` are held in memory, in place of the settings' files."""
    settings, stopwatch = _completed(settings), Stopwatch()
    if settings.run and not settings.model and read_summary(Path(settings.run)).get("target"):
        return _target_again(settings, source, stopwatch)
    references = open_references(settings.reference)
    with stopwatch.stage("read"):
        model = None if settings.model is None else SubtypeModel.load(settings.model)
        if model is None or model.head is None:
            _refuse_targets(settings)
        source = settings.cohort if source is None else source
        expected = (
            model.expected(replace(settings.for_prediction(), layers=None)) if model else None
        )
        cohort = load_cohort(source, references, None, settings.layers, expected)
        cohort = chosen_patients(cohort, settings, settings.for_prediction() if model else None)
        check_settings_against(cohort, settings, references)
    if settings.run and settings.model:
        check_same_data(Path(settings.run), cohort)
        settings = replace(settings, run=None)
    own = model and not model.head and is_record_of(Path(str(settings.model)), cohort)
    if own and not settings.for_prediction().crosses:
        # A run cannot be validated on the very patients that it was trained on.
        return describe(replace(settings, model=None, run=settings.model), cohort)

    with use_threads(settings.threads):
        with stopwatch.stage("check"):
            results = first_results(cohort, settings, check_cohort(cohort), stopwatch)
        if model is None:
            results = on_one_scale(results, Runtime(), stopwatch)
        else:  # The model reads the values as they are, but survival is still stratified.
            study = study_of(cohort, settings.prepare.study)
            results = replace(results, cohort=replace(cohort, study=study))
        if model is not None and model.head is not None:
            from omicsnet.runs.rescore import score_model

            folder = Path(str(settings.model))
            return score_model(results, labels, folder, model, settings.for_prediction(), stopwatch)
        if settings.run is not None:
            run = restore(results, Path(settings.run))
        elif model is not None:
            run = validate_run(
                results, Path(str(settings.model)), model, settings.for_prediction(), stopwatch
            )
            # The markers are not to be those of a study.
            as_read = replace(run.results, cohort=replace(run.results.cohort, study=None))
            run = replace(run, results=on_one_scale(as_read, Runtime(), stopwatch))
        else:
            name = str(settings.labels)
            table, origin = find_labels(name, cohort) if labels is None else (labels, name)
            labels = read_labels(table, cohort.patients)
            results = replace(results, labels_source=origin)
            run = _judged(results, labels, references, stopwatch)
        return replace(run, results=described(run.results, references, stopwatch))


def _target_again(settings: DescribeCommandSettings, source: Any, stopwatch: Stopwatch) -> Run:
    trained = as_trained(settings)
    with stopwatch.stage("read"):
        cohort, references = training_inputs(trained, Runtime(), source)
        check_settings_against(cohort, trained, references)
    with stopwatch.stage("check"):
        results = first_results(cohort, trained, check_cohort(cohort), stopwatch)
    return restore(results, Path(str(settings.run)))


def _completed(settings: DescribeCommandSettings) -> DescribeCommandSettings:
    # Beside a model of a target, `labels` says where that is.
    labels = settings.labels if settings.model is None else None
    if sum(x is not None for x in (labels, settings.model, settings.run)) != 1:
        raise InputError(_ONE_SOURCE)
    if settings.stop_after is not None:
        raise InputError("describe always writes a whole report. Leave out stop_after.")
    settings = replace(
        pinned(settings),
        model=absolute(settings.model),
        run=absolute(settings.run),
        calibration=absolute(settings.calibration),
    )
    if settings.run is not None:
        return over_the_runs_own(settings, Path(settings.run))
    if settings.cohort is None:
        raise InputError("describe needs cohort=DIR: the patients to describe.")
    return settings


def _refuse_targets(settings: DescribeCommandSettings) -> None:
    if settings.model and settings.labels:
        raise InputError(_ONE_SOURCE)
    for name in ("outcome", "times"):
        if getattr(settings, name) is not None:
            raise InputError(
                f"describe reads {name} only with the model= of a run that had a target. Leave "
                "it out, or use train."
            )


def _judged(
    results: Contents, labels: pd.Series, references: References, stopwatch: Stopwatch
) -> Run:
    settings, labelled = results.settings, results.cohort.subset(labels.index)
    # Labels may well tell tumours from normal tissue, so only repeats are set aside.
    aside = find_set_aside(labelled, set(settings.prepare.set_aside) - {"normals"})
    cohort, everyone = aside.removed_from(labelled), labels
    labels = labels.drop(list(aside.repeats))
    runtime = Runtime(settings.trainer, settings.seed)
    embedding = embed(cohort, settings, references=references, runtime=runtime, stopwatch=stopwatch)
    discovery = Discovery(replace(embedding, notes=(*aside.notes, *embedding.notes)), None, aside)
    with stopwatch.stage("verdict"):
        verdict = judge(cohort, labels, discovery, settings, references=references)
    layers = labelled.presence.apply(lambda has: ",".join(has.index[has]), axis=1)
    calls = pd.DataFrame({"subtype": everyone, "confidence": np.nan, "layers": layers})
    results = replace(results, labels=labels, discovery=discovery, verdict=verdict)
    return Run(results, calls.rename_axis("sample"))
