"""Arguments as users type them, turned into overrides that Hydra's grammar cannot misread."""

import dataclasses
import os
import re
import shlex
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

from hydra.core.override_parser.types import Quote, QuotedString

from omicsnet.errors import InputError, import_extra
from omicsnet.runs.schema import alternatives, flatten, key_types, unknown_key

# Hydra's grammar takes no quoted key in a dictionary, so these are escaped there.
_SPECIAL = re.compile(r"[\\()\[\]{}:=, \t]")


def to_override(argument: str, schema: type, groups: Collection[str], *, sweep: bool) -> str:
    """Refuse an unknown key, with or without `+`, and quote text such as a path."""
    typed_key, equals, text = argument.partition("=")
    key, known = typed_key.lstrip("+~"), key_types(schema)
    if key in ("hydra.run.dir", "hydra.sweep.dir", "hydra.sweep.subdir"):
        raise InputError(f"{key} is not used. Name the folder with out=.")
    if key == "hydra/launcher" and text.startswith("submitit"):
        import_extra("hydra_plugins.hydra_submitit_launcher", extra="slurm")
    if key == "hydra/sweeper" and text == "optuna":
        import_extra("hydra_plugins.hydra_optuna_sweeper", extra="optuna")
    if key.startswith(("hydra.", "hydra/")) or (key in groups and typed_key.startswith("~")):
        return argument
    if not equals:
        # A bare word is a key that lacks its value, or else most likely the main input.
        named = key in known or key in groups
        example = f"{key}=VALUE" if named else f"{next(iter(known))}={shlex.quote(argument)}"
        raise InputError(f"Cannot read {argument!r}. Write settings as key=value: {example}")
    if key in groups:
        return f"{key}={text}"
    if key not in known:
        if not any(key.startswith(f"{k}.") and dict in alternatives(h) for k, h in known.items()):
            raise unknown_key(key, [*known, *groups])
        return f"++{key}={text}"
    allowed = alternatives(known[key])
    # Where a setting takes one path or a list of them, a folder's name may start with a bracket.
    one = str in allowed and (not text.startswith("[") or os.path.lexists(text))
    if allowed - {type(None)} == {str} or (list in allowed and one):
        text = _as_text(text, may_split=sweep and key != "out")
    elif list in allowed and text != "null" and not text.startswith(("[", "$")) and not sweep:
        text = f"[{text}]"
    # Hydra adds new keys to a dictionary only on request.
    return f"++{key}={text}" if dict in allowed else f"{key}={text}"


def as_arguments(
    values: Mapping[str, Any],
    swept: Mapping[str, Sequence[Any]],
    schema: type,
    groups: Collection[str],
) -> list[str]:
    """Write Python keywords as they would stand on the command line."""
    # A dictionary's own keys, such as a subtype's name, may hold spaces and dots.
    flat = flatten(values, whole=key_types(schema))
    choices = {key: [value] for key, value in flat.items() if not _is_empty_section(value)}
    arguments = []
    for key, options in (choices | dict(swept)).items():
        if isinstance(options, str) or not isinstance(options, Iterable):
            raise InputError(f"over must give {key} a list of values, not {options!r}.")
        try:
            texts = [str(value) if key in groups and value else render(value) for value in options]
        except TypeError as error:
            raise InputError(f"{key} cannot take {error}. Give a path or a plain value.") from None
        arguments.append(f"{key}={','.join(texts)}")
    return arguments


def _is_empty_section(value: Any) -> bool:
    return isinstance(value, Mapping) and not value


def render(value: Any) -> str:
    """Write a Python value in Hydra's grammar."""
    if value is None:
        return "null"
    if isinstance(value, str | os.PathLike):
        return _quoted(escape_interpolation(os.fspath(value)))
    if isinstance(value, Mapping):
        pairs = (_SPECIAL.sub(r"\\\g<0>", str(k)) + f":{render(v)}" for k, v in value.items())
        return "{" + ",".join(pairs) + "}"
    if isinstance(value, Collection):
        return "[" + ",".join(render(item) for item in value) + "]"
    if dataclasses.is_dataclass(value):
        raise TypeError(f"a {type(value).__name__} held in memory")
    return str(value)


def escape_interpolation(text: str) -> str:
    """Keep OmegaConf from resolving `${...}` in a text."""
    return text.replace("${", r"\${")


def _as_text(text: str, *, may_split: bool) -> str:
    if text == "null":
        return text
    # Unlike Path.exists, this takes text that is too long to be a file's name.
    if os.path.lexists(text):
        return render(text)
    if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"":
        return text
    return ",".join(map(_quoted, text.split(",") if may_split else [text]))


def _quoted(text: str) -> str:
    return QuotedString(text, Quote.single).with_quotes()
