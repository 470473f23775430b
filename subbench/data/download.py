"""Files that are fetched once, and checked."""

import hashlib
import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from subbench.core.atomic_files import atomic_write, cache_folder
from subbench.core.console import show_activity
from subbench.core.errors import Unavailable, cause_of

TIMEOUT = 10
_CHUNK = 1 << 16


def local_copy(file: str, source: str) -> Path | None:
    """`file` in the folder `SUBBENCH_DATA`, gzipped or not. None if that is unset."""
    if not (folder := os.environ.get("SUBBENCH_DATA")):
        return None
    wanted = Path(folder).expanduser() / file
    for path in (wanted, wanted.with_name(wanted.name.removesuffix(".gz"))):
        if path.is_file():
            return path
    raise Unavailable(f"There is no {wanted}. Put it there, or unset SUBBENCH_DATA to download it from {source}.")


@dataclass(frozen=True)
class Download:
    """`file` is its path in `SUBBENCH_DATA`, and in the cache."""

    file: str
    url: str
    md5: str

    def path(self) -> Path:
        if path := local_copy(self.file, self.url):
            return path
        path = cache_folder() / "downloads" / f"{self.md5}-{Path(self.file).name}"
        if not path.exists():
            with atomic_write(path) as draft:
                self._fetch(draft)
        return path

    def version(self) -> str:
        """The checksum of what `path` would give, with no download. A copy in `SUBBENCH_DATA` may differ."""
        with suppress(Unavailable):
            if path := local_copy(self.file, self.url):
                return hashlib.md5(path.read_bytes(), usedforsecurity=False).hexdigest()
        return self.md5

    def _fetch(self, draft: Path) -> None:
        from http.client import HTTPException
        from urllib.request import urlopen

        advice = f"Try again, or save it as {self.file} in a folder and set SUBBENCH_DATA to that."
        checksum = hashlib.md5(usedforsecurity=False)
        try:
            with (
                urlopen(self.url, timeout=TIMEOUT) as response,
                draft.open("wb") as file,
                show_activity(f"Downloading {self.url}") as advance,
            ):
                size = int(response.headers.get("Content-Length") or 0)
                while chunk := response.read(_CHUNK):
                    file.write(chunk)
                    checksum.update(chunk)
                    advance(file.tell() / size if size else 0)
                if file.tell() < size:
                    raise ConnectionError(f"the connection was cut after {file.tell():,} of {size:,} bytes")
        except (OSError, HTTPException) as error:
            raise Unavailable(f"Can't download {self.url} ({cause_of(error)}). Check your network. {advice}") from error
        if checksum.hexdigest() != self.md5:
            raise Unavailable(f"{self.url} has the MD5 checksum {checksum.hexdigest()}, not {self.md5}. {advice}")
