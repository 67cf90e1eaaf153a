"""Values held in memory, where a setting names a file or a run folder."""

import os
import tempfile
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, TypeGuard

from omicsnet.errors import InputError, wrong_type
from omicsnet.runs.schema import flatten, key_types
from omicsnet.settings.train import IN_MEMORY


def is_path(value: object) -> TypeGuard[str | os.PathLike[str]]:
    return isinstance(value, str | os.PathLike)


def is_list(value: object) -> bool:
    """A set, a Series and an Index count. A table would pass for a list of its columns."""
    listed = isinstance(value, Collection) and not isinstance(value, str | bytes | Mapping)
    return listed and getattr(value, "ndim", 1) == 1


def as_path(name: str, value: object) -> Path:
    """Return the path that the argument `name` was given."""
    if not is_path(value):
        raise wrong_type(name, value, "a path")
    if not (text := os.fspath(value)) or "\0" in text:
        raise InputError(f"{name} cannot be {text!r}. Give a path.")
    return Path(os.path.expanduser(value))  # noqa: PTH111


@contextmanager
def as_files(given: Mapping[str, Any], schema: type | None = None) -> Iterator[dict[str, Any]]:
    """Yield keywords by dotted key, with a temporary file in place of each such value.

    The value is then read and checked by the very code that reads a user's file.
    """
    known = key_types(schema) if schema else given
    values = flatten(given, whole=known)
    held = [k for k in _WRITERS if k in known and not (values.get(k) is None or is_path(values[k]))]
    with ExitStack() as folders:
        for key in held:
            folder = folders.enter_context(tempfile.TemporaryDirectory(prefix="omicsnet-"))
            values[key] = _WRITERS[key](key, values[key], Path(folder, IN_MEMORY))
        try:
            yield values
        except InputError as error:
            text = str(error)
            for key in (key for key in held if values[key].name == IN_MEMORY):
                text = text.replace(str(values[key]), f"{key} {IN_MEMORY}")
            error.args = (text,)
            raise


def _names(key: str, value: Any, path: Path) -> Path:
    if not is_list(value) or not len(value):
        raise InputError(f"{key} needs a file, or a list of one or more genes.")
    path.write_text("".join(f"{name}\n" for name in value), encoding="utf-8")
    return path


def _table(key: str, value: Any, path: Path) -> Path:
    import pandas as pd

    if not isinstance(value, pd.DataFrame):
        raise wrong_type(key, value, "a file, or a DataFrame of patients by cell types")
    value.to_csv(path, sep="\t", index_label="sample", na_rep="NA")
    return path


def _gene_sets(key: str, value: Any, path: Path) -> Path:
    sets = value if isinstance(value, Mapping) else {}
    if not sets or not all(map(is_list, sets.values())):
        raise InputError(f"{key} needs a folder, a file, or a dictionary of lists of genes.")
    lines = ("\t".join(map(str, (name, "-", *genes))) + "\n" for name, genes in sets.items())
    path.mkdir()
    (path / "gene_sets.gmt").write_text("".join(lines), encoding="utf-8")
    return path


def _run(key: str, value: Any, path: Path) -> Path:
    from omicsnet.model.subtype_model import SubtypeModel
    from omicsnet.runs.result import Run
    from omicsnet.runs.write import write_results, write_summary

    if isinstance(value, SubtypeModel) and key in ("model", "autoencoder.start_from"):
        value.save(path)
        return path
    if not isinstance(value, Run):
        raise wrong_type(key, value, "a Run or its folder")
    if value.folder is not None:
        return value.folder
    path.mkdir()
    write_results(value, path)
    write_summary(value, path)
    return path


_WRITERS: dict[str, Callable[[str, Any, Path], Path]] = {
    "reference": _gene_sets,
    "describe.drivers": _names,
    "describe.fractions": _table,
    **dict.fromkeys(("model", "run", "within.run", "autoencoder.start_from"), _run),
}
