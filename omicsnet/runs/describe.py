"""Reports without discovery: on given labels, on a model's calls, or on a finished run again."""

import dataclasses
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from omicsnet.cohort.read import read_labels
from omicsnet.cohort.references import References
from omicsnet.describe.profile import Profile
from omicsnet.describe.validation import validate
from omicsnet.errors import InputError
from omicsnet.fit.embed import embed
from omicsnet.fit.results import Discovery
from omicsnet.model import storage
from omicsnet.model.subtype_model import SubtypeModel
from omicsnet.progress import Stopwatch
from omicsnet.report.contents import Contents
from omicsnet.runs import schema
from omicsnet.runs.configure import read_config
from omicsnet.runs.folder import CONFIG, open_run_folder
from omicsnet.runs.inputs import (
    absolute,
    check_settings_against,
    cohort_identity,
    load_cohort,
    open_references,
    pinned,
)
from omicsnet.runs.jobs import defining_values, read_summary
from omicsnet.runs.record import load_prognosis, load_record, recorded_cohort
from omicsnet.runs.result import Run
from omicsnet.runs.stages import checked, described
from omicsnet.runs.threads import use_threads
from omicsnet.runs.write import PROFILE, write_into
from omicsnet.settings.predict import PredictSettings
from omicsnet.settings.train import DescribeCommandSettings
from omicsnet.training.runtime import Runtime
from omicsnet.verdict.judge import judge

# What a report that is made again may change; the rest is as the run had it.
_REDONE = ("cohort", "reference", "describe", "drivers", "report", "out", "threads")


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
    if sum(x is not None for x in (settings.labels, settings.model, settings.run)) != 1:
        raise InputError(
            "describe takes exactly one of labels=FILE (subtypes made anywhere), model=RUN (a "
            "run's subtypes in another cohort) and run=RUN (a run's report, made again)."
        )
    if settings.stop_after is not None:
        raise InputError("describe always writes a whole report. Leave out stop_after.")
    stopwatch = Stopwatch()
    paths = {name: absolute(getattr(settings, name)) for name in ("labels", "model", "run")}
    settings = pinned(replace(settings, **paths))  # type: ignore[arg-type]
    if settings.run is not None:
        settings = _over_the_runs_own(settings, Path(settings.run))
    elif settings.cohort is None:
        raise InputError("describe needs cohort=DIR: the patients to describe.")
    references = open_references(settings.reference)
    with stopwatch.stage("read"):
        cohort = load_cohort(settings.cohort if source is None else source, references)
        check_settings_against(cohort, settings, references)
    if settings.model and recorded_cohort(Path(settings.model)) == cohort_identity(cohort):
        # A run cannot be validated on the patients that it was trained on.
        return describe(replace(settings, model=None, run=settings.model), source=cohort)

    with use_threads(settings.threads, stopwatch):
        results = checked(cohort, settings, stopwatch)
        if settings.run is not None:
            run = _recorded(results, Path(settings.run))
        elif settings.model is not None:
            run = _validated(results, settings, references, stopwatch)
        else:
            labels = read_labels(settings.labels if labels is None else labels, cohort.patients)
            results = replace(results, labels_source=Path(str(settings.labels)).name)
            run = _judged(results, labels, references, stopwatch)
        return replace(run, results=described(run.results, references, stopwatch))


def _over_the_runs_own(given: DescribeCommandSettings, run: Path) -> DescribeCommandSettings:
    """Return the run's settings, with those of the given ones that differ from the defaults."""
    read_summary(run)
    if not (run / "record").is_dir():
        raise InputError(
            f"{run} has no verdict of its own to report. Use labels={run / 'subtypes.tsv'}."
        )
    own = schema.validate(DescribeCommandSettings, read_config(run / CONFIG))
    default, values = DescribeCommandSettings(), dataclasses.asdict(given)
    own_values, default_values = (defining_values(dataclasses.asdict(s)) for s in (own, default))
    for key, value in defining_values(values).items():
        fixed = key.split(".")[0] not in (*_REDONE, "run")
        if fixed and value not in (own_values.get(key), default_values.get(key)):
            raise InputError(f"{key} cannot change without training again. Leave it out.")
    changes = {
        name: _changed(*(getattr(s, name) for s in (own, given, default))) for name in _REDONE
    }
    return replace(own, **changes | {"out": given.out, "run": given.run, "stop_after": None})


def _changed(own: Any, given: Any, default: Any) -> Any:
    if not dataclasses.is_dataclass(own) or isinstance(own, type):
        return own if given == default else given
    changed = {name: value for name, value in vars(given).items() if value != vars(default)[name]}
    return replace(own, **changed)


def _recorded(results: Contents, run: Path) -> Run:
    settings, cohort = results.settings, results.cohort
    if recorded_cohort(run) != cohort_identity(cohort):
        raise InputError(
            f"{cohort.name} is not the data that {run} was trained on, so its verdict would not "
            f"hold. Name the original with cohort=, or use labels={run / 'subtypes.tsv'}."
        )
    model = SubtypeModel.load(run) if (run / "model").is_dir() else None
    record = load_record(run, cohort.select(settings.layers), model)
    assert record.discovery.clustering is not None
    labels = record.discovery.clustering.labels
    results = replace(
        results,
        labels=labels,
        assigned=record.calls["subtype"].dropna().drop(labels.index),
        discovery=record.discovery,
        verdict=record.verdict,
        assays=record.assays,
        assigned_survival=record.assigned_survival,
        panels=record.panels,
    )
    if model is None:
        return Run(results, record.calls)
    style = settings.report
    model = model.with_style(names=style.names, order=style.order, colours=style.colours)
    return Run(results, record.calls, model, _profile(run))


def _judged(
    results: Contents, labels: pd.Series, references: References, stopwatch: Stopwatch
) -> Run:
    settings, cohort = results.settings, results.cohort.subset(labels.index)
    runtime = Runtime(settings.trainer, settings.seed)
    embedding = embed(cohort, settings, references=references, runtime=runtime, stopwatch=stopwatch)
    discovery = Discovery(embedding, None)
    with stopwatch.stage("verdict"):
        verdict = judge(
            cohort,
            labels,
            discovery,
            settings,
            references=references,
            runtime=runtime,
            replicate=False,
        )
    layers = cohort.presence.apply(lambda has: ",".join(has.index[has]), axis=1)
    calls = pd.DataFrame({"subtype": labels, "confidence": float("nan"), "layers": layers})
    results = replace(results, labels=labels, discovery=discovery, verdict=verdict)
    return Run(results, calls.rename_axis("sample"))


def _validated(
    results: Contents,
    settings: DescribeCommandSettings,
    references: References,
    stopwatch: Stopwatch,
) -> Run:
    run, cohort = Path(str(settings.model)), results.cohort
    model = SubtypeModel.load(run)
    options = PredictSettings(layers=settings.layers, match=settings.match)
    with stopwatch.stage("classify"):
        calls = model.assign(cohort, options)
    labels = calls["subtype"].dropna()
    with stopwatch.stage("verdict"):
        values = model.analysed(cohort, options)
        validation = validate(
            values,
            calls["subtype"],
            _profile(run),
            model.probabilities,
            settings.describe,
            seed=settings.seed,
        )
        verdict = judge(
            cohort,
            labels,
            None,
            settings,
            references=references,
            runtime=Runtime(),
            replicate=False,
        )
    style = settings.report
    style = replace(
        style,
        names=style.names or dict(model.names),
        order=style.order or list(model.order),
        colours=style.colours or dict(model.colours),
    )
    results = replace(
        results,
        settings=replace(settings, report=style),
        labels=labels,
        labels_source=run.name,
        verdict=verdict,
        validation=validation,
        discovery_prognosis=load_prognosis(run),
    )
    return Run(results, calls)


def _profile(run: Path) -> Profile:
    model = run / "model" if (run / "model").is_dir() else run
    return storage.load(Profile, model / PROFILE)
