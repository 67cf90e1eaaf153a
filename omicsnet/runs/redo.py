"""A finished run brought back from its folder, so that its report can be made again."""

import dataclasses
from dataclasses import replace
from pathlib import Path
from typing import Any

from omicsnet.cohort.data import Cohort
from omicsnet.errors import InputError
from omicsnet.model.subtype_model import SubtypeModel
from omicsnet.report.contents import Contents
from omicsnet.runs.configure import read_config
from omicsnet.runs.folder import CONFIG, SUBTYPES
from omicsnet.runs.jobs import defining_values, read_summary
from omicsnet.runs.record import has_record, is_record_of, load_profile, load_record
from omicsnet.runs.result import Run
from omicsnet.runs.schema import validate
from omicsnet.settings.describe import DescribeSettings
from omicsnet.settings.report import ReportSettings
from omicsnet.settings.survival import DriverSettings
from omicsnet.settings.train import IN_MEMORY, DescribeCommandSettings, TrainSettings

# What may change; the rest is as the run had it.
_FREE = ("cohort", "reference", "describe", "drivers", "report", "threads", "run")
_READ_AGAIN = (
    *("reference", "describe.drivers", "describe.fractions"),
    *("model", "within.run", "match.cohort"),
)


def over_the_runs_own(given: DescribeCommandSettings, run: Path) -> DescribeCommandSettings:
    """Return the run's settings, with those of the given ones that differ from the defaults."""
    read_summary(run)
    own = validate(DescribeCommandSettings, read_config(run / CONFIG))
    if not has_record(run) and own.model is None:
        raise InputError(
            f"{run} keeps no record to draw from, as when a run stops before its verdict. Repeat "
            f"it with --config {run / CONFIG} stop_after=null, or describe its subtypes with "
            f"labels={run / SUBTYPES}."
        )
    default = DescribeCommandSettings()
    asked, *allowed = (defining_values(dataclasses.asdict(s)) for s in (given, own, default))
    for key, value in asked.items():
        if key.split(".")[0] not in _FREE and all(value != other.get(key) for other in allowed):
            raise InputError(f"{key} cannot change without training again. Leave it out.")
    changes = {name: _merge(*(getattr(s, name) for s in (own, given, default))) for name in _FREE}
    settings = replace(own, **changes, out=given.out, stop_after=None)
    values = defining_values(dataclasses.asdict(settings))
    for key in _READ_AGAIN:
        if values[key] == IN_MEMORY:
            free = key.split(".")[0] in _FREE
            remedy = "Give it again" if free else "Repeat the call that made the run"
            raise InputError(f"The {key} of {run} was given in Python, and is not kept. {remedy}.")
    return settings


def check_same_data(run: Path, cohort: Cohort) -> None:
    """Refuse to make a model's results again in other files than those that they were about."""
    then = set(read_summary(run)["checksums"].values())
    if then and cohort.checksums and then != set(cohort.checksums.values()):
        raise InputError(
            f"{cohort.name} is not the data that {run} is about. Name the original with cohort=, "
            "or apply the model anew with model=."
        )


def _merge(own: Any, given: Any, default: Any) -> Any:
    if not isinstance(own, DescribeSettings | DriverSettings | ReportSettings):
        return own if given == default else given
    changed = {name: value for name, value in vars(given).items() if value != vars(default)[name]}
    return replace(own, **changed)


def restore(results: Contents, run: Path) -> Run:
    """Add to `results` everything of the run's that took training."""
    settings, cohort = results.settings, results.cohort
    if not is_record_of(run, cohort):
        raise InputError(
            f"{cohort.name} is not the data that {run} was trained on, so its verdict would not "
            f"hold. Name the original with cohort=, or use labels={run / 'subtypes.tsv'}."
        )
    model = SubtypeModel.load(run) if (run / "model").is_dir() else None
    record = load_record(run, cohort.select(settings.layers), model)
    if model is not None:
        style = settings.report
        model = model.with_style(style.names, style.order, style.colours)
    if record.discovery is None:
        return Run(replace(results, assessment=record.assessment), record.calls, model)
    called, clustering = record.calls["subtype"].dropna(), record.discovery.clustering
    if clustering is None:
        labels, assigned = called.drop(list(record.discovery.set_aside.repeats)), None
        results = replace(results, settings=replace(settings, run=None))  # type: ignore[call-arg]
    else:
        labels, assigned = clustering.labels, called.drop(clustering.labels.index)
    results = replace(
        results,
        labels=labels,
        assigned=assigned,
        labels_source=record.labels_source,
        discovery=record.discovery,
        verdict=record.verdict,
        assays=record.assays,
        assigned_survival=record.assigned_survival,
        panels=record.panels,
    )
    return Run(results, record.calls, model, load_profile(run) if model else None)


def as_trained(settings: DescribeCommandSettings) -> TrainSettings:
    """The report of a run with a target reads its settings as those of `train`."""
    names = (item.name for item in dataclasses.fields(TrainSettings))
    return TrainSettings(**{name: getattr(settings, name) for name in names})
