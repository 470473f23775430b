"""Finds a public file in the folder `SUBBENCH_DATA`, or else downloads it once and checks it."""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path

from subbench.core.atomic_files import atomic_write, cache_folder
from subbench.core.console import show_activity
from subbench.core.errors import Unavailable, cause_of

TIMEOUT = 10
"""A server that is silent for this many seconds is taken to be out of reach."""
_CHUNK_BYTES = 1 << 16


def find_local_copy(file: str, source: str) -> Path | None:
    """Return `file` in the folder `SUBBENCH_DATA`, gzipped or not. Return None only if that variable is unset."""
    folder = os.environ.get("SUBBENCH_DATA")
    if not folder:
        return None
    expected_path = Path(folder).expanduser() / file
    unpacked_path = expected_path.with_name(expected_path.name.removesuffix(".gz"))
    for path in (expected_path, unpacked_path):
        if path.is_file():
            return path
    raise Unavailable(
        f"There is no {expected_path}. Put it there, or unset SUBBENCH_DATA to download it from {source}."
    )


@dataclass(frozen=True)
class Download:
    """A public file with a known checksum."""

    file: str
    """Its path within `SUBBENCH_DATA`."""
    url: str
    md5: str

    def path(self) -> Path:
        """Return where the file is on this machine, after downloading it if need be."""
        local_path = find_local_copy(self.file, self.url)
        if local_path:
            return local_path
        cached_path = cache_folder() / "downloads" / f"{self.md5}-{Path(self.file).name}"
        if not cached_path.exists():
            with atomic_write(cached_path) as temporary:
                self._download_and_check(temporary)
        return cached_path

    def version(self) -> str:
        """Return the checksum of what `path` would give, with no download. A copy in `SUBBENCH_DATA` may differ."""
        try:
            local_path = find_local_copy(self.file, self.url)
        except Unavailable:
            local_path = None
        return _compute_md5(local_path) if local_path else self.md5

    def _download_and_check(self, target: Path) -> None:
        from http.client import HTTPException

        advice = f"Try again, or save it as {self.file} in a folder and set SUBBENCH_DATA to that."
        try:
            _download(self.url, target)
        except (OSError, HTTPException) as error:
            raise Unavailable(f"Can't download {self.url} ({cause_of(error)}). Check your network. {advice}") from error
        checksum = _compute_md5(target)
        if checksum != self.md5:
            raise Unavailable(f"{self.url} has the MD5 checksum {checksum}, not {self.md5}. {advice}")


def _download(url: str, target: Path) -> None:
    from urllib.request import urlopen  # Its `urlretrieve` takes no timeout.

    with (
        urlopen(url, timeout=TIMEOUT) as response,
        target.open("wb") as file,
        show_activity(f"Downloading {url}") as show_progress,
    ):
        size = int(response.headers.get("Content-Length") or 0)
        while chunk := response.read(_CHUNK_BYTES):
            file.write(chunk)
            show_progress(file.tell() / size if size else 0)
        if file.tell() < size:
            raise ConnectionError(f"the connection was cut after {file.tell():,} of {size:,} bytes")


def _compute_md5(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, lambda: hashlib.md5(usedforsecurity=False)).hexdigest()
