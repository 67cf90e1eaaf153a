"""Users' own classes. A saved model names them, but only the user can make them available."""

import os
import pkgutil
from importlib import import_module
from importlib.metadata import entry_points
from typing import Any, TypeVar

from omicsnet.errors import InputError, wrong_type

Class = TypeVar("Class", bound=type)
_REGISTERED: dict[str, type] = {}


def name_of(kind: type) -> str:
    """Return the name under which a class is stored."""
    return f"{kind.__module__}.{kind.__qualname__}"


def register(kind: Class) -> Class:
    """Let settings and saved models use your own network or learner.

    A saved model holds the class's name and not its code, so register it in every process that
    opens the model. It also works as a decorator.

    Args:
        kind: The class itself, not an instance.

    Returns:
        The same class.
    """
    if not isinstance(kind, type):
        raise wrong_type("What is registered", kind, "the class itself")
    _REGISTERED[name_of(kind)] = kind
    return kind


def from_setting(setting: str, path: str) -> Any:
    """Import the class that the user named in a setting, and register it."""
    try:
        # The name comes first, since a notebook may have defined the class again.
        kind = pkgutil.resolve_name(path)
    except (ImportError, AttributeError, ValueError) as error:
        if path in _REGISTERED:
            return _REGISTERED[path]
        raise InputError(
            f"{setting}={path} cannot be imported: {error}. "
            "Give module.Class, with the module installed or on PYTHONPATH."
        ) from error
    if not isinstance(kind, type):
        raise InputError(f"{setting}={path} is not a class. Give module.Class.")
    return register(kind)


def from_model(name: str) -> Any:
    """Return the class that a saved model names. Nothing is imported on the model's say."""
    if name not in _REGISTERED:
        _load_plugins()
    if name not in _REGISTERED:
        raise InputError(
            f"The model needs the class {name}, which is not registered. If you have its code and "
            "trust it, name its module in the environment variable OMICSNET_PLUGINS, or pass the "
            "class to omicsnet.register."
        )
    return _REGISTERED[name]


def _load_plugins() -> None:
    """Register every class that the user's chosen modules define."""
    names = [point.module for point in entry_points(group="omicsnet.plugins")]
    names += os.environ.get("OMICSNET_PLUGINS", "").replace(",", " ").split()
    for name in names:
        try:
            module = import_module(name)
        except ImportError as error:
            raise InputError(
                f"The plugin {name} cannot be imported: {error}. Install it, or put it on "
                "PYTHONPATH."
            ) from error
        for value in vars(module).values():
            if isinstance(value, type) and value.__module__ == name:
                register(value)
