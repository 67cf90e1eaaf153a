"""The error that users can put right themselves."""

import difflib
import errno
import importlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from types import ModuleType

_BAD_PATH = (
    *(errno.ENOENT, errno.ENOTDIR, errno.EISDIR, errno.EEXIST),
    *(errno.EACCES, errno.EROFS, errno.ENAMETOOLONG),
)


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


def wrong_type(name: str, value: object, remedy: str) -> InputError:
    """Return the error for an argument of a type that cannot serve."""
    kind = type(value).__name__
    what = "None" if value is None else f"{'an' if kind[0] in 'aeiouAEIOU' else 'a'} {kind}"
    return InputError(f"{name} cannot be {what}. Give {remedy}.")


@contextmanager
def refusing_bad_paths() -> Iterator[None]:
    """Reword what the system says of a mistaken path. It also serves as a decorator."""
    try:
        yield
    except OSError as error:
        if error.errno not in _BAD_PATH:
            raise
        place = str(error.filename)[:200]
        raise InputError(f"{place}: {error.strerror}. Check the path.") from error


def import_extra(module: str, *, extra: str) -> ModuleType:
    """Import an optional library, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise InputError(
            f"This needs {module}, which is not installed. In the omicsnet folder, "
            f"run: pip install '.[{extra}]'"
        ) from error
