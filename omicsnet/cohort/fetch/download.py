"""Downloads that are cached, retried, and either whole or absent, and their unpacking."""

import gzip
import hashlib
import shutil
import tarfile
import zipfile
import zlib
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from http import HTTPStatus
from pathlib import Path, PureWindowsPath
from typing import IO
from urllib.parse import urlsplit

import pooch
import requests

from omicsnet.cohort.paths import user_path
from omicsnet.errors import InputError
from omicsnet.progress import progress_bar

_CHUNK = 1 << 20
_TIMEOUT_SECONDS = 60
_BUSY = (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS)


class AbsentError(InputError):
    """The server has no such file."""


class _RefusedError(Exception):
    """Another try would get the same status. pooch retries any ValueError, InputError included."""


class _DamagedError(requests.RequestException):
    """What arrived is not whole, so another try may help."""


@dataclass(frozen=True)
class Downloader:
    """Fetches files into a cache."""

    # None takes the user's cache folder.
    cache: Path | None = None
    # An address that stands in for the scheme and host of every source.
    mirror: str | None = None
    retries: int = 2

    def get(self, url: str) -> Path:
        """Return the cached file, and download it first if it is not there."""
        if self.mirror:
            if urlsplit(self.mirror).scheme not in ("http", "https"):
                raise InputError(f"mirror={self.mirror} must begin with https:// or http://.")
            url = self.mirror.rstrip("/") + urlsplit(url)._replace(scheme="", netloc="").geturl()
        name = hashlib.sha256(url.encode()).hexdigest()[:24]
        folder = user_path(self.cache) if self.cache else pooch.os_cache("omicsnet")
        store = pooch.Pooch(folder, "", {name: None}, {name: url}, retry_if_failed=self.retries)
        pooch.get_logger().setLevel("WARNING")
        try:
            return Path(store.fetch(name, downloader=_download))
        except _RefusedError as error:
            # Amazon's storage, where these files live, answers 403 for a file that is not there.
            if error.args[0] in (403, 404, 410):
                raise AbsentError(f"{url} is not on the server (HTTP {error}).") from None
            raise InputError(
                f"The server refused {url} (HTTP {error}). Check any proxy, and mirror=."
            ) from None
        except requests.RequestException as error:
            unreachable = isinstance(error, requests.ConnectionError | requests.Timeout)
            cause = "the server cannot be reached" if unreachable else error
            raise InputError(
                f"{url} could not be downloaded in {self.retries + 1} tries: {cause}. Check the "
                "connection and run the command again; finished downloads are kept."
            ) from error


def _download(url: str, target: str, _store: object) -> None:
    """Write to pooch's temporary file, which it moves into the cache if nothing is raised."""
    with requests.get(url, stream=True, timeout=_TIMEOUT_SECONDS) as response:
        if 400 <= response.status_code < 500 and response.status_code not in _BUSY:
            raise _RefusedError(response.status_code)
        response.raise_for_status()
        size = response.headers.get("Content-Length", "")
        title = url.rpartition("/")[2]
        with (
            Path(target).open("wb") as file,
            progress_bar(title, int(size) if size.isdigit() else 0) as advance,
        ):
            try:
                for chunk in response.iter_content(_CHUNK):
                    advance(file.write(chunk))
            except requests.exceptions.ChunkedEncodingError as error:
                raise _DamagedError("the transfer was cut short") from error
        if size.isdigit() and response.raw.tell() < int(size):
            raise _DamagedError("the transfer was cut short")
    _verify(Path(target))


def _verify(path: Path) -> None:
    with path.open("rb") as file:
        start = file.read(64).lstrip().lower()
    if not start or start.startswith((b"<!doctype html", b"<html", b"<?xml")):
        raise _DamagedError("the server sent a web page, or nothing, in place of the file")
    if start.startswith(b"pk\x03\x04") and not zipfile.is_zipfile(path):
        raise _DamagedError("the archive is cut short")
    if start.startswith(b"\x1f\x8b"):
        try:
            with gzip.open(path) as stream:
                while stream.read(_CHUNK):
                    pass
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise _DamagedError("the file is damaged or cut short") from error


def unpack(archive: Path, source: str, folder: Path, names: Collection[str] | None = None) -> None:
    """Unpack an archive's plain files, or only `names` from wherever they lie in it."""
    try:
        for member, size, stream in _members(archive):
            # Read as a Windows path, a name shows its parts under either kind of slash.
            path = PureWindowsPath(member)
            if path.anchor or ".." in path.parts:
                raise InputError(
                    f"{source} would unpack {member!r} outside its folder, so it was refused."
                )
            if names is not None and path.name not in names:
                continue
            if size > shutil.disk_usage(folder).free:
                raise InputError(f"The disk has no room for {member} ({size / 2**30:.1f} GiB).")
            target = folder.joinpath(*path.parts) if names is None else folder / path.name
            target.parent.mkdir(parents=True, exist_ok=True)
            with target.open("wb") as file:
                shutil.copyfileobj(stream, file)
    except (tarfile.TarError, zipfile.BadZipFile, EOFError) as error:
        archive.unlink()
        raise InputError(f"{source} is not a sound archive. Run the command again.") from error
    if absent := [name for name in names or () if not (folder / name).exists()]:
        raise InputError(f"{source} no longer holds {absent[0]}. Download that file by hand.")


def _members(archive: Path) -> Iterator[tuple[str, int, IO[bytes]]]:
    """Yield plain files only: a link could lead a later file out of the folder."""
    if zipfile.is_zipfile(archive):
        with zipfile.ZipFile(archive) as zipped:
            for entry in zipped.infolist():
                if not entry.is_dir():
                    yield entry.filename, entry.file_size, zipped.open(entry)
    else:
        with tarfile.open(archive) as tar:
            for member in tar:
                if member.isfile() and (stream := tar.extractfile(member)):
                    yield member.name, member.size, stream
