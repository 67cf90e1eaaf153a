"""From a path to text, with every failure worded for the user."""

import csv
import gzip
import hashlib
import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import BinaryIO, TextIO

import chardet

from omicsnet.cohort.paths import require_file
from omicsnet.errors import InputError

_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "cp1252"]
_NOT_TABLES = {
    b"version https://git-lfs": "is a Git LFS pointer, not the data. Run `git lfs pull` in its "
    "repository, or download the file itself",
    b"<!doctype html": "is a web page, not a table. Download the file itself",
    b"<html": "is a web page, not a table. Download the file itself",
    b"pk\x03\x04": "is a zip archive. Unpack it, and name the table inside",
    b"x\n\x00\x00": "holds R data. End its name in .rds",
    b"rdx": "holds R data. End its name in .RData",
    b"%pdf": "is a PDF, not a table. Use the table that it was made from",
}


def magic(path: Path) -> bytes:
    """Return the first bytes, which tell formats apart better than extensions do."""
    require_file(path)
    with _worded(path), path.open("rb") as file:
        return file.read(8)


@contextmanager
def open_text(path: Path) -> Iterator[tuple[TextIO, BinaryIO]]:
    """Yield the text of a plain or gzipped file, and the file, whose position shows progress."""
    zipped = magic(path).startswith(b"\x1f\x8b")
    with _worded(path), path.open("rb") as file:
        stream = gzip.GzipFile(fileobj=file) if zipped else file
        start = stream.read(1 << 18)
        stream.seek(0)
        for prefix, cause in _NOT_TABLES.items():
            if start[:40].lower().startswith(prefix):
                raise InputError(f"{path} {cause}.")
        if start[257:262] == b"ustar":
            raise InputError(f"{path} is a tar archive. Unpack it, and name the folder.")
        yield io.TextIOWrapper(stream, _encoding(start)), file


@lru_cache(maxsize=4)  # A file is opened several times in a row.
def _encoding(start: bytes) -> str:
    found = chardet.detect(
        start, include_encodings=_ENCODINGS, no_match_encoding="utf-8", max_bytes=len(start) + 1
    )
    return found["encoding"] or "utf-8-sig"


@contextmanager
def _worded(path: Path) -> Iterator[None]:
    try:
        yield
    except UnicodeError as error:
        raise InputError(
            f"{path} is not text in a known encoding. Save it as CSV or TSV in UTF-8."
        ) from error
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(f"{path} is damaged or cut short ({error}). Copy it again.") from error
    except csv.Error as error:
        raise InputError(f"{path} is not a table ({error}). Look for an unclosed quote.") from error
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror or error}.") from error


def checksum(path: Path) -> str:
    """Return a file's SHA-256."""
    with _worded(path), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
