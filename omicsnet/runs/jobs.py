"""Reading finished runs and the jobs of a sweep, and the order in which they rank."""

import itertools
import json
import math
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd
from filelock import FileLock, Timeout

from omicsnet.cohort.tables import read_table
from omicsnet.errors import InputError
from omicsnet.runs.folder import SUBTYPES, SUMMARY, is_finished
from omicsnet.runs.migration import migrate_job
from omicsnet.runs.schema import flatten
from omicsnet.settings.train import TrainSettings

# In a job's folder: the settings that define it, and why it failed.
JOB = "job.json"
ERROR = "error.txt"
SUMMARY_FORMAT = 1
_READ_AGAIN = {
    *("k", "failure", "structure", "pac", "silhouette", "calinski_harabasz"),
    *("losses", "replication", "survival", "accuracy", "seconds", "checksums"),
}
_INCIDENTAL = ("out", "threads", "rank_by", "trainer.checkpoint_seconds")


def defining_values(values: Mapping[str, Any]) -> dict[str, Any]:
    """Return, by dotted key, the settings that make one run differ from another."""
    # A filled dictionary has a key for each entry, so an empty one has none.
    return {
        key: value
        for key, value in flatten(values).items()
        if key not in _INCIDENTAL and not key.startswith("logger.") and value != {}
    }


def completed(values: dict[str, Any]) -> dict[str, Any]:
    """Give stored defining values the defaults of any settings that were added since."""
    return _defaults() | {key: value for key, value in values.items() if value != {}}


@cache
def _defaults() -> dict[str, Any]:
    return defining_values(asdict(TrainSettings()))


def job_folders(sweep: Path) -> list[Path]:
    """Return a sweep's jobs, in the order of their numbers."""
    folders = (path.parent for path in sweep.glob(f"*/{JOB}"))
    return sorted(folders, key=lambda folder: (len(folder.name), folder.name))


@contextmanager
def job_slot(folder: Path) -> Iterator[int]:
    """Hold the lowest number that no other running job of a sweep holds."""
    with ExitStack() as held:
        for slot in itertools.count():
            with suppress(Timeout):
                held.enter_context(FileLock(folder / f"slot-{slot}.lock", blocking=False))
                break
        yield slot


def read_job(folder: Path) -> dict[str, Any]:
    """Return the settings that define a job."""
    try:
        return completed(migrate_job(dict(json.loads((folder / JOB).read_bytes()))))
    except (ValueError, TypeError):
        raise InputError(f"{folder / JOB} is damaged. Delete that file or its folder.") from None


def read_error(folder: Path) -> str:
    """Return why a job failed, as one line."""
    text = (folder / ERROR).read_text("utf-8", errors="replace").strip()
    return text.splitlines()[-1] if text.startswith("Traceback") else " ".join(text.split())


def read_summary(run: Path) -> dict[str, Any]:
    """Return a finished run's summary.json."""
    if not is_finished(run):
        raise InputError(f"{run} is not a finished run: it has no {SUMMARY}.")
    try:
        summary: dict[str, Any] = json.loads((run / SUMMARY).read_bytes())
        newer, whole = summary["format"] > SUMMARY_FORMAT, summary.keys() >= _READ_AGAIN
    except (ValueError, KeyError, TypeError):
        newer = whole = False
    if newer:
        raise InputError(f"{run} was written by a newer omicsnet. Upgrade to read it.")
    if not whole:
        raise InputError(f"{run / SUMMARY} is damaged. Run the training again.")
    return summary


def read_subtypes(run: Path) -> pd.Series:
    """Return each patient's subtype, NaN where the call was withheld."""
    table = read_table(run / SUBTYPES)
    if not {"sample", "subtype"} <= set(table) or table["sample"].duplicated().any():
        raise InputError(f"{run / SUBTYPES} is damaged: it needs one subtype for each sample.")
    return table.set_index("sample")["subtype"]


def objective(summary: Mapping[str, Any], rank_by: str) -> float:
    """Return what a sweep minimises. No p-value and no PAC is part of it.

    By replication, that is 1 minus the agreement between resamples. A run that did not measure
    it comes after all that did, in the order of its held-out loss. For a run with a target, it is
    1 minus the held-out score.
    """
    if summary["failure"] is not None:
        return math.inf
    if target := summary.get("target"):
        return float(1 - target["score"])
    figures = ranked_figures(summary)
    if rank_by == "gap":
        return math.inf if figures["loss_gap"] is None else figures["loss_gap"]
    if figures["replication"] is not None:
        return 1 - figures["replication"]
    return 2 + (1.0 if figures["loss_share"] is None else figures["loss_share"])


def ranked_figures(summary: Mapping[str, Any]) -> dict[str, float | None]:
    """Any of these is None in a run that skipped the refits, or whose network diverged."""
    losses, replication = summary["losses"] or {}, summary["replication"] or {}
    train, validation = losses.get("train"), losses.get("validation")
    return {
        "replication": replication.get("resamples"),
        "train_loss": train,
        "validation_loss": validation,
        "loss_gap": None if train is None or validation is None else abs(validation - train),
        "loss_share": losses.get("share"),
    }
