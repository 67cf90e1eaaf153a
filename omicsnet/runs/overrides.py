"""Arguments as users type them, turned into overrides that Hydra's grammar cannot misread."""

import os
import re
import shlex
from collections.abc import Collection, Iterable, Mapping, Sequence
from numbers import Number
from typing import Any

from hydra.core.override_parser.types import Quote, QuotedString

from omicsnet.errors import InputError, import_extra, wrong_type
from omicsnet.runs.schema import alternatives, flatten, key_types, unknown_key
from omicsnet.runs.values import is_list, is_path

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
    flat = flatten(values, whole=(known := key_types(schema)))
    for key, value in flat.items():
        if key in known and dict in alternatives(known[key]) and hasattr(value, "to_dict"):
            flat[key] = value.to_dict()
    choices = {key: [value] for key, value in flat.items() if not _is_idle(key, value, known)}
    arguments = []
    for key, options in (choices | dict(swept)).items():
        if isinstance(options, str) or not isinstance(options, Iterable):
            raise InputError(f"over must give {key} a list of values, not {options!r}.")
        texts = [_written(key, value, known.get(key), key in groups) for value in options]
        if not texts:
            raise InputError(f"over gives {key} no values. List one or more.")
        arguments.append(f"{key}={','.join(texts)}")
    return arguments


def _is_idle(key: str, value: Any, known: Mapping[str, Any]) -> bool:
    """An empty dictionary changes nothing, where a dictionary belongs."""
    fits = key not in known or dict in alternatives(known[key])
    return fits and isinstance(value, Mapping) and not value


def _written(key: str, value: Any, hint: Any, is_group: bool) -> str:
    if is_group:
        if not isinstance(value, str) or not value:
            raise wrong_type(key, value, "the name of an option, or a dictionary of its settings")
        return value
    try:
        text = render(value)
    except TypeError as error:
        raise InputError(f"{key} cannot take {error}. Give a path or a plain value.") from None
    # Whatever a setting of text is given would become a name, such as that of a file.
    allowed = alternatives(hint) - {type(None)}
    odd = isinstance(value, bool | Mapping) or (is_list(value) and list not in allowed)
    if odd and str in allowed and dict not in allowed:
        raise wrong_type(key, value, "a name or a path")
    if "\0" in text:
        raise InputError(f"{key} cannot take {value!r}, which holds a null character.")
    return text


def render(value: Any) -> str:
    """Write a Python value in Hydra's grammar."""
    if value is None:
        return "null"
    if is_path(value):
        return _quoted(escape_interpolation(os.fspath(value)))
    if isinstance(value, Mapping):
        pairs = (_SPECIAL.sub(r"\\\g<0>", str(k)) + f":{render(v)}" for k, v in value.items())
        return "{" + ",".join(pairs) + "}"
    if isinstance(value, Number) or getattr(value, "ndim", None) == 0:
        return str(value)
    if is_list(value):
        return "[" + ",".join(render(item) for item in value) + "]"
    raise TypeError(f"a {type(value).__name__} held in memory")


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
