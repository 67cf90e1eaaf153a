"""Settings dataclasses seen from outside: their dotted keys, and checking values against them."""

import dataclasses
import difflib
import types
from collections.abc import Container, Iterable, Mapping
from functools import cache
from typing import Any, TypeVar, Union, get_args, get_origin, get_type_hints

from pydantic import ConfigDict, TypeAdapter, ValidationError

from omicsnet.errors import InputError

Settings = TypeVar("Settings")


@cache
def key_types(schema: type) -> dict[str, Any]:
    """Return the type of every setting by its dotted key, such as `cluster.max_k`."""
    found: dict[str, Any] = {}
    for name, hint in get_type_hints(schema).items():
        if isinstance(hint, type) and dataclasses.is_dataclass(hint):
            found |= {f"{name}.{key}": inner for key, inner in key_types(hint).items()}
        else:
            found[name] = hint
    return found


def alternatives(hint: Any) -> set[Any]:
    """Return the plain types that a hint allows: `list[str] | None` gives list and NoneType."""
    members = get_args(hint) if get_origin(hint) in (Union, types.UnionType) else (hint,)
    return {get_origin(member) or member for member in members}


def flatten(
    values: Mapping[str, Any], prefix: str = "", whole: Container[str] = ()
) -> dict[str, Any]:
    """Return nested settings by dotted key, but leave the dictionaries at `whole` as they are."""
    flat: dict[str, Any] = {}
    for name, value in values.items():
        key = f"{prefix}{name}"
        nested = isinstance(value, Mapping) and value and key not in whole
        flat |= flatten(value, f"{key}.", whole) if nested else {key: value}
    return flat


def unknown_key(key: str, known: Iterable[str]) -> InputError:
    """Return the error for a key that is no setting, with the likeliest one meant."""
    known, lower = list(known), key.lower()
    same_ending = [other for other in known if other.split(".")[-1] == lower.split(".")[-1]]
    close = same_ending or difflib.get_close_matches(lower, known, n=1)
    if close:
        return InputError(f"{key} is not a setting. Did you mean {' or '.join(close)}?")
    top = dict.fromkeys(other.split(".")[0] for other in known)
    return InputError(f"{key} is not a setting. Choose from: {', '.join(top)}.")


def validate(schema: type[Settings], values: Mapping[str, Any]) -> Settings:
    """Build the dataclass, or refuse the first key or value that does not fit it."""
    try:
        settings: Settings = _adapter(schema).validate_python([values])[0]  # type: ignore[arg-type]
    except ValidationError as error:
        raise _explain(error, key_types(schema)) from None  # type: ignore[arg-type]
    return settings


@cache
def _adapter(schema: type) -> TypeAdapter[Any]:
    # Pydantic takes a configuration for a list of dataclasses, but not for a bare one.
    rules = ConfigDict(extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False)
    return TypeAdapter(list[schema], config=rules)  # type: ignore[valid-type]


def _explain(error: ValidationError, known: Mapping[str, Any]) -> InputError:
    problems = error.errors()
    first = problems[0]
    place = ".".join(str(part) for part in first["loc"][1:])
    if first["type"] == "unexpected_keyword_argument":
        return unknown_key(place, known)
    if first["type"] == "missing" and place in known:
        return InputError(f"{place} is required. Add {place}=... to the command.")
    if first["type"] == "value_error":
        return InputError(str(first["ctx"]["error"]))
    if first["type"] == "missing":
        return InputError(f"{place.rpartition('.')[0]} is incomplete: it is {first['input']!r}.")
    key = next((key for key in known if f"{place}.".startswith(f"{key}.")), place)
    # A value that fits no member of a union has a complaint from each.
    complaints = [p["msg"] for p in problems if p["loc"][:-1] == first["loc"][:-1]]
    reasons = complaints if place != key else complaints[:1]
    allowed = " or ".join(dict.fromkeys(r.removeprefix("Input should be ") for r in reasons))
    verb = "It should be " if first["msg"].startswith("Input should be ") else ""
    return InputError(f"{key} cannot take {first['input']!r}. {verb}{allowed}.")
