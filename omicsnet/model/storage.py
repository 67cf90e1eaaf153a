"""Frozen dataclasses with arrays, to a folder of JSON and safetensors and back."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import safetensors.numpy
from pydantic import ConfigDict, TypeAdapter, ValidationError

from omicsnet.errors import InputError

FORMAT_VERSION = 2
DESCRIPTION, ARRAYS = "model.json", "arrays.safetensors"
_RULES = ConfigDict(arbitrary_types_allowed=True, extra="forbid")

Stored = TypeVar("Stored")


def save(value: object, folder: Path) -> None:
    """Write into a folder that holds no model yet. The description comes last, and completes it."""
    if (folder / DESCRIPTION).exists():
        raise InputError(f"{folder} already holds a model. Choose another folder.")
    arrays: dict[str, np.ndarray[Any, Any]] = {}
    contents = _to_json(value, arrays)
    data = safetensors.numpy.save(arrays)
    document = {
        "format_version": FORMAT_VERSION,
        "sha256": _checksum(contents, data),
        "contents": contents,
    }
    folder.mkdir(parents=True, exist_ok=True)
    (folder / ARRAYS).write_bytes(data)
    (folder / DESCRIPTION).write_text(json.dumps(document, indent=1), encoding="ascii")


def load(
    kind: type[Stored], folder: Path, migrate: Callable[[Any, int, Path], Any] | None = None
) -> Stored:
    """Read a value of the type given. The files name no class, and nothing in them is run.

    `migrate` is for a type whose entries have changed. It takes the contents, their format and
    the folder, and returns the contents in today's format.
    """
    try:
        document = json.loads((folder / DESCRIPTION).read_bytes())
        version = document["format_version"]
        if version > FORMAT_VERSION:
            raise InputError(
                f"{folder} is in format {version}, from a newer omicsnet; this one reads formats "
                f"up to {FORMAT_VERSION}. Upgrade omicsnet."
            )
        data = (folder / ARRAYS).read_bytes()
        if _checksum(document["contents"], data) != document["sha256"]:
            raise _damaged(folder, "its files do not match their checksum")
        contents = _with_arrays(document["contents"], safetensors.numpy.load(data))
        if migrate is not None:
            contents = migrate(contents, version, folder)
        adapter: TypeAdapter[list[Stored]] = TypeAdapter(list[kind], config=_RULES)  # type: ignore[valid-type]
        return adapter.validate_python([contents])[0]
    except InputError:
        raise
    except FileNotFoundError as error:
        raise _damaged(folder, f"{Path(error.filename).name} is missing") from error
    except ValidationError as error:
        place = ".".join(map(str, error.errors()[0]["loc"][1:]))
        raise _damaged(folder, f"{DESCRIPTION} has an unexpected entry at {place}") from error
    except (ValueError, KeyError, TypeError, RecursionError, safetensors.SafetensorError) as error:
        raise _damaged(folder, f"{DESCRIPTION} does not describe a model") from error


def _damaged(folder: Path, cause: str) -> InputError:
    return InputError(
        f"The model in {folder} is damaged: {cause}. Copy the folder again, or train again."
    )


def _checksum(contents: object, data: bytes) -> str:
    return hashlib.sha256(json.dumps(contents).encode() + data).hexdigest()


def _to_json(value: object, arrays: dict[str, np.ndarray[Any, Any]]) -> Any:
    if isinstance(value, np.ndarray):
        name = str(len(arrays))
        arrays[name] = np.asarray(value, order="C")
        return {"$array": name}
    if is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in fields(value)}
    if isinstance(value, dict):
        return {key: _to_json(item, arrays) for key, item in value.items()}
    if isinstance(value, tuple | list):
        return [_to_json(item, arrays) for item in value]
    return value.item() if isinstance(value, np.generic) else value


def _with_arrays(value: Any, arrays: dict[str, np.ndarray[Any, Any]]) -> Any:
    if isinstance(value, dict):
        if set(value) == {"$array"}:
            return arrays[value["$array"]]
        return {key: _with_arrays(item, arrays) for key, item in value.items()}
    if isinstance(value, list):
        return [_with_arrays(item, arrays) for item in value]
    return value
