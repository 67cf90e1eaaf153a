"""Typed `key=value` arguments for the commands that need no config groups."""

from collections.abc import Sequence
from typing import Any

from omicsnet.errors import InputError
from omicsnet.runs.schema import Settings, alternatives, key_types, unknown_key, validate


def parse_arguments(
    schema: type[Settings], arguments: Sequence[str], *, positional: Sequence[str] = ()
) -> Settings:
    """Build a flat dataclass. Values are taken as typed, apart from `null` and `[a,b]` lists.

    Bare words fill the fields named in `positional`, in order.
    """
    known = key_types(schema)  # type: ignore[arg-type]
    unfilled = list(positional)
    values: dict[str, Any] = {}
    for argument in arguments:
        key, equals, text = argument.partition("=")
        key = key.lstrip("+")
        if equals and key in known:
            values[key] = _value(text, known[key])
        elif equals and (key.isidentifier() or not unfilled):
            raise unknown_key(key, known)
        elif unfilled and not argument.startswith("-"):
            key = unfilled.pop(0)
            values[key] = _value(argument, known[key])
        else:
            raise InputError(f"Cannot read {argument!r}. Write settings as key=value.")
    return validate(schema, values)


def _value(text: str, hint: Any) -> Any:
    allowed = alternatives(hint)
    if text == "null" and type(None) in allowed:
        return None
    if allowed & {list, tuple}:
        items = text.removeprefix("[").removesuffix("]").split(",")
        return [item.strip(" '\"") for item in items if item.strip()]
    return text
