"""Paths that users give: home folders, files that must exist, and folders that must be new."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from omicsnet.errors import InputError


def user_path(path: str | os.PathLike[str]) -> Path:
    """Expand `~` as a shell does. pathlib raises on a slip such as `~data/cohort`."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def require_file(path: Path) -> None:
    """Refuse a path that is not a file."""
    if not path.is_file():
        cause = "is a folder, not a file" if path.is_dir() else "does not exist"
        raise InputError(f"{path} {cause}. Check the path.")


@contextmanager
def new_folder(out: str | Path) -> Iterator[Path]:
    """Yield a scratch folder that becomes `out` if nothing is raised."""
    target = user_path(out).resolve()
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise InputError(f"{out} exists and is not an empty folder. Name a new one.")
    target.parent.mkdir(parents=True, exist_ok=True)
    # A folder that exists may be a mount point, into which nothing can be renamed.
    beside = target if target.exists() else target.parent
    with tempfile.TemporaryDirectory(dir=beside, prefix=".unfinished") as scratch:
        folder = Path(scratch, "folder")
        folder.mkdir()
        yield folder
        if target.exists():
            for path in list(folder.iterdir()):
                path.rename(target / path.name)
        else:
            folder.rename(target)
