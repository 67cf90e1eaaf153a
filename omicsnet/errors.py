"""The error that users can put right themselves."""

import difflib
import importlib
from collections.abc import Iterable
from types import ModuleType


class InputError(ValueError):
    """Bad input or settings. The message gives the file, the place, the cause and the remedy."""


def unknown_name(name: object, known: Iterable[str], *, what: str) -> InputError:
    """Return the error for a name that is not among the `known`, with those likeliest meant."""
    known, text = list(known), str(name).lower()
    close = [other for other in known if text and text in other.lower()]
    close = close or difflib.get_close_matches(text, known)
    if close:
        return InputError(f"There is no {what} {name!r}. Did you mean {' or '.join(close)}?")
    return InputError(f"There is no {what} {name!r}. Choose from: {', '.join(known) or 'none'}.")


def import_extra(module: str, *, extra: str) -> ModuleType:
    """Import an optional library, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise InputError(
            f"This needs {module}, which is not installed. In the omicsnet folder, "
            f"run: pip install '.[{extra}]'"
        ) from error
