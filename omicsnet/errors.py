"""The error that users can put right themselves."""

import importlib
from types import ModuleType


class InputError(ValueError):
    """Bad input or settings. The message gives the file, the place, the cause and the remedy."""


def import_extra(module: str, *, extra: str) -> ModuleType:
    """Import an optional library, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise InputError(
            f"This needs {module}, which is not installed. In the omicsnet folder, "
            f"run: pip install '.[{extra}]'"
        ) from error
