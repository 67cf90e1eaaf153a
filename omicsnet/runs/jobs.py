"""Reading finished runs and the jobs of a sweep, and the order in which they rank."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from omicsnet.errors import InputError
from omicsnet.runs.folder import SUMMARY, is_finished
from omicsnet.runs.schema import flatten

# In a job's folder: the settings that define it, and why it failed.
JOB = "job.json"
ERROR = "error.txt"
SUMMARY_FORMAT = 1
_INCIDENTAL = ("out", "threads", "rank_by", "trainer.checkpoint_seconds")


def defining_values(values: Mapping[str, Any]) -> dict[str, Any]:
    """Return, by dotted key, the settings that make one run differ from another."""
    return {
        key: value
        for key, value in flatten(values).items()
        if key not in _INCIDENTAL and not key.startswith("logger.")
    }


def job_folders(sweep: Path) -> list[Path]:
    folders = (path.parent for path in sweep.glob(f"*/{JOB}"))
    return sorted(folders, key=lambda folder: (len(folder.name), folder.name))


def read_job(folder: Path) -> dict[str, Any]:
    values: dict[str, Any] = json.loads((folder / JOB).read_bytes())
    return values


def read_summary(run: Path) -> dict[str, Any]:
    if not is_finished(run):
        raise InputError(f"{run} is not a finished run: it has no {SUMMARY}.")
    try:
        summary: dict[str, Any] = json.loads((run / SUMMARY).read_bytes())
        newer = summary["format"] > SUMMARY_FORMAT
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{run / SUMMARY} is damaged. Run the training again.") from None
    if newer:
        raise InputError(f"{run} was written by a newer omicsnet. Upgrade to read it.")
    return summary


def objective(summary: Mapping[str, Any], rank_by: str) -> float:
    """Return what a sweep minimises. No p-value and no PAC is part of it.

    By replication, that is 1 minus the agreement between resamples. A run that did not measure
    it comes after all that did, in the order of its held-out loss.
    """
    losses, replication = summary["losses"], summary["replication"]
    if summary["failure"] is not None:
        return float("inf")
    if rank_by == "gap":
        return abs(losses["validation"] - losses["train"]) if losses else float("inf")
    if replication is not None:
        return float(1 - replication["resamples"])
    share = losses and losses["share"]
    return 2.0 + (1.0 if share is None else float(share))
