"""The stages of a run with a target."""

from dataclasses import replace

import numpy as np
import pandas as pd

from omicsnet.cohort.data import Cohort
from omicsnet.cohort.paths import user_path
from omicsnet.cohort.references import References
from omicsnet.errors import InputError
from omicsnet.evaluate.nested import Study, learn_and_test
from omicsnet.evaluate.target_results import Assessment
from omicsnet.heads.outputs import RISK_GROUPS, ClassOutput
from omicsnet.model.head import OMICS, Head
from omicsnet.model.head_calls import check_times, unguarded_calls
from omicsnet.model.profiling import profile_layer
from omicsnet.model.routes import Assigner
from omicsnet.model.subtype_model import SubtypeModel
from omicsnet.model.summaries import LayerSummary, summarise
from omicsnet.prepare.target import Target
from omicsnet.progress import Stopwatch
from omicsnet.report.contents import Contents
from omicsnet.runs.folder import is_finished
from omicsnet.runs.jobs import read_summary
from omicsnet.runs.result import Run
from omicsnet.runs.study import plan_study
from omicsnet.settings.train import TrainSettings
from omicsnet.training.inputs import check_classifier
from omicsnet.training.runtime import Runtime

_USUAL_DAYS = (365.0, 1095.0, 1825.0)


def learn_target(
    results: Contents,
    labels: pd.Series | None,
    references: References,
    runtime: Runtime,
    stopwatch: Stopwatch,
    note: str | None = None,
) -> Run:
    """Test the model on patients that it never saw, and fit the one that is saved."""
    settings = results.settings
    with stopwatch.stage("prepare"):
        study = plan_study(results.cohort, settings, labels)
        study = replace(study, notes=(note, *study.notes)) if note else study
        check_classifier(study.cohort, settings)
        settings = replace(settings, times=_times(settings, study))
    fit, assessment = learn_and_test(study, settings, references, runtime, stopwatch)
    with stopwatch.stage("learn"):
        cohort, head = fit.cohort, fit.fitted.head
        groups = study.target.values.get("subtype", pd.Series(dtype=object))
        profiles = {
            name: profile_layer(cohort.layers[name].subset(fit.patients), own.features, groups)
            for name, own in fit.embedder.transforms.items()
        }
        classes = head.output.classes if isinstance(head.output, ClassOutput) else ()
        model = SubtypeModel(classes, Assigner(profiles, (), fit.embedder), head=head)
        style = settings.report
        model = model.with_style(style.names, style.order, style.colours)
        model = _with_verdict(model, settings.labels, assessment)
        calls, rivals = unguarded_calls(head, fit.embedder, cohort, cohort.patients)
        learned = study.target.among(fit.patients)
        scores = rivals.get(OMICS, calls)
        model = replace(
            model, summaries=_summaries(cohort.subset(fit.patients), learned, scores, head)
        )
        calls.loc[learned.patients, "source"] = "training"
    return Run(replace(results, assessment=assessment), calls, model)


def _summaries(
    cohort: Cohort, target: Target, scores: pd.DataFrame, head: Head
) -> dict[str, LayerSummary]:
    """Another platform's case mix is one of classes, or of thirds by the omics' risk."""
    if isinstance(head.output, ClassOutput):
        members = pd.get_dummies(target.values["subtype"])
        return summarise(cohort, members.reindex(columns=head.output.classes, fill_value=False))
    scores = scores.filter(["risk"] if head.kind == "risk" else head.names).dropna()
    scores = scores[scores.index.isin(cohort.patients)]
    count = len(RISK_GROUPS) if head.kind == "risk" else 1
    groups = pd.qcut(scores.iloc[:, 0].rank(method="first"), count, labels=False)
    return summarise(cohort, pd.get_dummies(groups), scores)


def _times(settings: TrainSettings, study: Study) -> list[float] | None:
    """Without `times`: one, three and five years, as far as every training set was followed."""
    if study.target.kind != "risk":
        if settings.times is not None:
            raise InputError("times is read only where outcome names an endpoint. Leave it out.")
        return None
    time = study.target.values["time"]
    longest = min(time.reindex(training).max() for _, training, _ in study.splits)
    if settings.times is not None:
        check_times(settings.times, longest)
        return settings.times
    return [day for day in _USUAL_DAYS if day <= longest] or [float(np.ceil(longest / 2))]


def _with_verdict(model: SubtypeModel, labels: str | None, found: Assessment) -> SubtypeModel:
    """A model of a run's subtypes keeps the verdict on them."""
    if not found.beats_chance:
        return replace(model, structure="chance")
    if labels is None or not is_finished(run := user_path(labels)):
        return model
    summary = read_summary(run)
    return replace(model, structure=summary["structure"], cause=summary.get("cause"))
