"""A run folder in the making: claimed by one process, and complete only once all is written."""

import itertools
import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from omicsnet.errors import InputError
from omicsnet.runs.values import as_path

# Written last: a folder is a finished run exactly when it holds this file.
SUMMARY = "summary.json"
CONFIG = "config.yaml"
SUBTYPES = "subtypes.tsv"
HELD_OUT, PREDICTIONS = "held_out.tsv", "predictions.tsv"
# Written by Hydra at the start of a sweep.
SWEEP_MARK = "multirun.yaml"
_WORK = ".incomplete"
_RESULTS = (
    *(CONFIG, SUBTYPES, "levels.tsv", "embedding.tsv", "curves.csv", "report.html"),
    *(HELD_OUT, PREDICTIONS, "model", "record", "tables", "figures"),
)


@dataclass(frozen=True)
class RunFolder:
    """A claimed folder, with its staged results and its checkpoints."""

    path: Path

    @property
    def staging(self) -> Path:
        """Where results gather until the run is complete."""
        return self.path / _WORK / "results"

    def checkpoints(self, identity: str) -> Iterator[Path]:
        """Return a file for each network; `identity` stands for the settings and the data."""
        work = self.path / _WORK
        if any(not saved.name.startswith(identity) for saved in work.glob("*.ckpt")):
            raise InputError(
                f"{self.path} holds an interrupted run with other settings or data. "
                "Repeat that command to finish it, delete the folder, or choose another out."
            )
        return (work / f"{identity}-{number}.ckpt" for number in itertools.count())

    @property
    def resumable(self) -> bool:
        """Whether any network has a checkpoint here."""
        return any((self.path / _WORK).glob("*.ckpt"))


def new_folder(kind: str) -> Path:
    """Make a folder under runs/ that nobody else has."""
    stem = f"{kind}-{time.strftime('%Y%m%d-%H%M%S')}"
    for number in itertools.count(1):
        path = Path("runs", stem if number == 1 else f"{stem}-{number}")
        with suppress(FileExistsError):
            path.parent.mkdir(exist_ok=True)
            path.mkdir()
            break
        if not path.parent.is_dir():
            raise InputError("`runs` is a file, so no run can go under it. Give out=FOLDER.")
    return path


def is_finished(path: Path) -> bool:
    """Return whether a folder holds a complete run."""
    return (path / SUMMARY).is_file()


def check_out(path: Path) -> None:
    """Refuse a place where writing a run would lose something."""
    if path.exists() and not path.is_dir():
        raise InputError(f"{path} is a file, and out must be a folder. Choose another out.")
    if is_finished(path) or (path / SWEEP_MARK).exists():
        held = "run" if is_finished(path) else "sweep"
        raise InputError(f"{path} already holds a {held}. Choose another out, or delete it.")
    taken = [name for name in _RESULTS if (path / name).exists()]
    if taken and not (path / _WORK / "moving").exists():
        raise InputError(
            f"{path} already holds {taken[0]}, which a run would replace. Choose another out."
        )


@contextmanager
def writable(path: Path) -> Iterator[None]:
    """Refuse a folder that cannot be made or written to, such as one on a read-only disk."""
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot write to {path}: {error.strerror}. Choose another out.") from None


@contextmanager
def exclusive(lock_file: Path, holder: Path) -> Iterator[None]:
    """Hold a lock that the system releases if this process is killed."""
    lock = FileLock(lock_file, blocking=False)
    with writable(holder):
        lock_file.parent.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire()
        except Timeout:
            raise InputError(f"{holder} is being written by another process.") from None
    try:
        yield
    finally:
        lock.release()


@contextmanager
def open_run_folder(out: str | None) -> Iterator[RunFolder]:
    """Claim a folder. On success its staged results move into place; on failure they go."""
    folder = RunFolder(new_folder("run") if out is None else as_path("out", out))
    existed = out is not None and folder.path.exists()
    work = folder.path / _WORK
    check_out(folder.path)
    with exclusive(work / "lock", folder.path):
        # Another process may have finished here since the first look.
        check_out(folder.path)
        try:
            _discard_results(folder)
            folder.staging.mkdir()
            yield folder
            (work / "moving").touch()
            for item in sorted(folder.staging.iterdir(), key=lambda item: item.name == SUMMARY):
                item.rename(folder.path / item.name)
        except OSError as error:
            error.filename = error.filename or folder.path
            raise
        finally:
            if not is_finished(folder.path):
                _discard_results(folder)
            if is_finished(folder.path) or not folder.resumable:
                shutil.rmtree(work, ignore_errors=True)
            if not existed and not any(folder.path.iterdir()):
                folder.path.rmdir()


def _discard_results(folder: RunFolder) -> None:
    moving = folder.path / _WORK / "moving"
    if moving.exists():
        for moved in (folder.path / name for name in _RESULTS):
            shutil.rmtree(moved) if moved.is_dir() else moved.unlink(missing_ok=True)
        moving.unlink()
    shutil.rmtree(folder.staging, ignore_errors=True)


@contextmanager
def new_file(path: Path, setting: str = "out") -> Iterator[Path]:
    """Yield a scratch file, which takes a name that nothing has yet if the block succeeds."""
    if path.exists():
        raise InputError(f"{path} already exists. Choose another {setting}, or delete it.")
    unfinished = path.with_name(f".{path.name}.{os.getpid()}.part")
    with writable(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        unfinished.touch()
    try:
        yield unfinished
        unfinished.rename(path)
    finally:
        unfinished.unlink(missing_ok=True)
