"""One training run, from settings to a finished folder."""

import dataclasses
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from omicsnet.cohort.data import Cohort
from omicsnet.progress import Stopwatch
from omicsnet.runs.begin import begin
from omicsnet.runs.cache import fingerprint
from omicsnet.runs.folder import open_run_folder
from omicsnet.runs.inputs import (
    cohort_identity,
    find_labels,
    pinned,
)
from omicsnet.runs.jobs import defining_values
from omicsnet.runs.tracking import Tracker, check_wandb, tracked
from omicsnet.settings.train import TrainSettings
from omicsnet.threads import use_threads
from omicsnet.training.runtime import EpochLogger, Runtime

if TYPE_CHECKING:
    from omicsnet.runs.result import Run


def run_training(
    settings: TrainSettings,
    *,
    source: Any = None,
    labels: Any = None,
    runtime: Runtime | None = None,
) -> "Run":
    """Write a run folder. `source` and `labels` are held in memory, in place of files."""
    settings, stopwatch = pinned(settings), Stopwatch()
    runtime = runtime or Runtime(settings.trainer, settings.seed)
    check_wandb(settings.logger)
    # The tracker outlives the folder's claim, so that a failure to send cannot cost the run.
    with ExitStack() as tracking:
        with open_run_folder(settings.out) as folder, ExitStack() as limits:
            inputs = begin(settings, source, runtime, stopwatch)
            from omicsnet.runs.stages import analyse
            from omicsnet.runs.write import write_into

            limits.enter_context(use_threads(settings.threads))
            checkpoints = folder.checkpoints(_identity(settings, inputs.cohort, labels))
            tracker = tracking.enter_context(tracked(settings, folder.path))
            with _epoch_logger(folder.staging, tracker) as log_epoch:
                runtime = replace(runtime, checkpoints=checkpoints, log_epoch=log_epoch)
                run = analyse(inputs, settings, runtime, stopwatch, labels)
            run = write_into(folder, run)
        if tracker is not None:
            tracker.log_run(run, folder.path)
    return run


def fit_in_memory(settings: TrainSettings, source: Any = None, labels: Any = None) -> "Run":
    """Run the same stages, and write nothing."""
    settings, stopwatch = pinned(settings), Stopwatch()
    runtime = Runtime(settings.trainer, settings.seed)
    inputs = begin(settings, source, runtime, stopwatch)
    from omicsnet.runs.stages import analyse

    with use_threads(settings.threads):
        return analyse(inputs, settings, runtime, stopwatch, labels)


def _identity(settings: TrainSettings, cohort: Cohort, labels: Any) -> str:
    """Return a digest of all that a checkpoint depends on, which leaves out the hardware."""
    values = defining_values(dataclasses.asdict(settings) | {"trainer": None})
    if settings.labels is not None:
        source = find_labels(settings.labels, cohort)[0] if labels is None else labels
        values["labels"] = Path(source).read_bytes() if isinstance(source, str) else source
    return fingerprint((values, cohort_identity(cohort), cohort.patients))[:16]


@contextmanager
def _epoch_logger(folder: Path, tracker: Tracker | None) -> Iterator[EpochLogger]:
    curves = None

    def log_epoch(network: str, epoch: int, metrics: Mapping[str, float]) -> None:
        # A run that trains no network never imports Lightning.
        from omicsnet.training.curves import Curves

        nonlocal curves
        curves = curves or Curves(str(folder))
        curves.log_epoch(network, epoch, metrics)
        if tracker is not None:
            tracker.log_epoch(network, epoch, metrics)

    yield log_epoch
    if curves is not None:
        curves.finish()
