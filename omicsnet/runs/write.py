"""A run's results as the files of a run folder."""

import json
from dataclasses import replace
from pathlib import Path

from omicsnet.progress import Stopwatch
from omicsnet.report.tsv import write_table
from omicsnet.runs.configure import to_yaml
from omicsnet.runs.folder import CONFIG, SUMMARY, RunFolder
from omicsnet.runs.record import save_profile, save_record
from omicsnet.runs.result import Run


def write_into(folder: RunFolder, run: Run) -> Run:
    """Stage a run's files, and return it with its folder and its final timings."""
    stopwatch, staging = Stopwatch(), folder.staging
    stopwatch.seconds.update(run.results.seconds)
    settings = replace(run.results.settings, out=str(folder.path))
    results = replace(run.results, settings=settings, seconds=stopwatch.seconds)
    run = Run(results, run.calls, run.model, run.profile, folder.path)
    with stopwatch.stage("report"):
        from omicsnet.report.write import write_report

        write_results(run, staging)
        write_report(results, staging)
    write_summary(run, staging)
    return run


def write_results(run: Run, folder: Path) -> None:
    """Write what other commands read: the settings, the patients' tables, the model and record."""
    results = run.results
    (folder / CONFIG).write_text(to_yaml(results.settings), encoding="utf-8")
    tables = {"subtypes": run.subtypes, "levels": run.levels, "embedding": run.embedding}
    tables |= {"held_out": run.held_out, "predictions": run.predictions}
    for name, table in tables.items():
        if table is not None:
            write_table(table, folder / f"{name}.tsv", index=True)
    if run.model is not None:
        run.model.save(folder / "model")
    if run.profile is not None:
        save_profile(run.profile, folder)
    # A model's results in another cohort took no training, and are computed again.
    if (results.verdict and results.discovery) or (results.assessment and run.model):
        save_record(run, folder)


def write_summary(run: Run, folder: Path) -> None:
    summary = json.dumps(run.summary, indent=2, allow_nan=False)
    (folder / SUMMARY).write_text(summary + "\n", encoding="utf-8")
