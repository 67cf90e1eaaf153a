"""A run's results as the files of a run folder."""

import json
from dataclasses import replace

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
    run = replace(run, results=results, folder=folder.path)
    with stopwatch.stage("report"):
        from omicsnet.report.write import write_report

        (staging / CONFIG).write_text(to_yaml(settings), encoding="utf-8")
        tables = {"subtypes": run.subtypes, "levels": run.levels, "embedding": run.embedding}
        tables |= {"held_out": run.held_out, "predictions": run.predictions}
        for name, table in tables.items():
            if table is not None:
                write_table(table, staging / f"{name}.tsv", index=True)
        if run.model is not None:
            run.model.save(staging / "model")
        if run.profile is not None:
            save_profile(run.profile, staging)
        if results.verdict is not None and results.labels_source is None:
            save_record(run, staging)
        write_report(results, staging)
    summary = json.dumps(run.summary, indent=2, allow_nan=False)
    (staging / SUMMARY).write_text(summary + "\n", encoding="utf-8")
    return run
