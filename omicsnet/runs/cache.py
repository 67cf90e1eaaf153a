"""Results that the jobs of one sweep share."""

import dataclasses
import hashlib
import hmac
import pickle
import secrets
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from filelock import FileLock

_SIGNATURE_BYTES = hashlib.sha256().digest_size


@dataclass(frozen=True)
class Cache:
    """Calls a function once for each content of its arguments, whichever process asks first.

    Entries are signed with a secret that lasts for one sweep. So a file that anyone else wrote,
    that was cut short, or that an earlier sweep left behind is never unpickled.
    """

    folder: Path
    secret: bytes = field(default_factory=secrets.token_bytes, repr=False)

    def __call__(self, function: Callable[..., Any], *arguments: object) -> Any:
        content = function.__module__, function.__qualname__, arguments
        return self.once(content, partial(function, *arguments))

    def once(self, inputs: object, compute: Callable[[], Any]) -> Any:
        """Call `compute`, unless it has been called for equal `inputs`."""
        key = fingerprint(inputs)
        entry = self.folder / key
        self.folder.mkdir(mode=0o700, exist_ok=True)
        with FileLock(entry.with_suffix(".lock")):
            if entry.exists():
                with entry.open("rb") as file:
                    signature, content = file.read(_SIGNATURE_BYTES), file.read()
                if hmac.compare_digest(signature, self._sign(key, content)):
                    return pickle.loads(content)
            result = compute()
            content = pickle.dumps(result, pickle.HIGHEST_PROTOCOL)
            with entry.open("wb") as file:
                file.writelines([self._sign(key, content), content])
        return result

    def _sign(self, key: str, content: bytes) -> bytes:
        return hmac.digest(self.secret + key.encode(), content, "sha256")


def fingerprint(value: object) -> str:
    """Return a digest of a value's content."""
    digest = hashlib.sha256()
    for part in _parts(value):
        digest.update(part)
    return digest.hexdigest()


def _parts(value: object) -> Iterator[Any]:
    yield f"<{type(value).__name__}>".encode()
    if dataclasses.is_dataclass(value):
        # Fields only: what a cached property has computed so far makes no difference.
        yield from _parts([getattr(value, item.name) for item in dataclasses.fields(value)])
    elif isinstance(value, pd.DataFrame | pd.Series):
        yield from _parts([*value.axes, value.to_numpy()])
    elif isinstance(value, pd.Index | np.ndarray):
        array = np.asarray(value)
        yield f"{array.dtype}{array.shape}".encode()
        yield repr(array.tolist()).encode() if array.dtype == object else array.ravel("F")
    elif isinstance(value, Mapping | list | tuple):
        yield str(len(value)).encode()
        for item in value.items() if isinstance(value, Mapping) else value:
            yield from _parts(item)
    elif isinstance(value, set | frozenset):
        yield repr(sorted(value)).encode()
    elif value is None or isinstance(value, str | int | float | Path | np.generic):
        yield repr(value).encode()
    else:
        raise TypeError(f"A {type(value).__name__} cannot be part of a cache key.")
