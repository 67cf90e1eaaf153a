"""A finished run brought back from its folder, so that its report can be made again."""

import dataclasses
from dataclasses import replace
from pathlib import Path
from typing import Any

from omicsnet.errors import InputError
from omicsnet.model.subtype_model import SubtypeModel
from omicsnet.report.contents import Contents
from omicsnet.runs.configure import read_config
from omicsnet.runs.folder import CONFIG
from omicsnet.runs.jobs import defining_values, read_summary
from omicsnet.runs.record import has_record, is_record_of, load_profile, load_record
from omicsnet.runs.result import Run
from omicsnet.runs.schema import validate
from omicsnet.settings.describe import DescribeSettings
from omicsnet.settings.report import ReportSettings
from omicsnet.settings.survival import DriverSettings
from omicsnet.settings.train import DescribeCommandSettings

# What may change; the rest is as the run had it.
_FREE = ("cohort", "reference", "describe", "drivers", "report", "threads", "run")


def over_the_runs_own(given: DescribeCommandSettings, run: Path) -> DescribeCommandSettings:
    """Return the run's settings, with those of the given ones that differ from the defaults."""
    if read_summary(run).get("target"):
        raise InputError(
            f"{run} learned a target, and keeps no record to redraw from. Train again with "
            f"--config {run / CONFIG}, or score it in another cohort with model=."
        )
    if not has_record(run):
        raise InputError(
            f"{run} has no verdict on subtypes of its own. Use labels={run / 'subtypes.tsv'}."
        )
    own = validate(DescribeCommandSettings, read_config(run / CONFIG))
    default = DescribeCommandSettings()
    asked, *allowed = (defining_values(dataclasses.asdict(s)) for s in (given, own, default))
    for key, value in asked.items():
        if key.split(".")[0] not in _FREE and all(value != other.get(key) for other in allowed):
            raise InputError(f"{key} cannot change without training again. Leave it out.")
    changes = {name: _merge(*(getattr(s, name) for s in (own, given, default))) for name in _FREE}
    return replace(own, **changes, out=given.out, stop_after=None)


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
    model = model.with_style(style.names, style.order, style.colours)
    return Run(results, record.calls, model, load_profile(run))
