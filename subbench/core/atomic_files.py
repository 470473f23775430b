"""Names files and the cache folder, and writes a file so that it appears whole or not at all."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

UNFINISHED = ".unfinished-"
"""The start of the name of a file that is still being written."""
_LONGEST_NAME_IN_BYTES = 150


def cache_folder() -> Path:
    """Return the folder for downloads: `SUBBENCH_CACHE`, or else the user's cache folder."""
    from platformdirs import user_cache_path

    return Path(os.environ.get("SUBBENCH_CACHE") or user_cache_path("subbench")).expanduser()


def safe_file_name(text: str) -> str:
    """Turn any text into a file name that every system accepts. A long one keeps its end."""
    name = re.sub(r"[^\w+.]+|\.{2,}", "-", text).strip("-.")
    shortened = name.encode()[-_LONGEST_NAME_IN_BYTES:].decode(errors="ignore")
    return shortened or "unnamed"


@contextmanager
def atomic_write(path: Path) -> Iterator[Path]:
    """Yield a temporary path for a file or a folder, and rename it to `path` if the block raises nothing.

    A file replaces an older one. A folder does not: the first to finish stays.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(UNFINISHED + uuid4().hex)
    try:
        yield temporary
        _flush_to_disk(temporary)
        try:
            temporary.replace(path)
        except OSError:
            another_finished_first = temporary.is_dir() and path.is_dir()
            if not another_finished_first:
                raise
    finally:
        if temporary.is_dir():
            shutil.rmtree(temporary)
        else:
            temporary.unlink(missing_ok=True)


def _flush_to_disk(path: Path) -> None:
    entries = path.rglob("*") if path.is_dir() else [path]
    for entry in entries:
        if entry.is_file():
            with entry.open("r+b") as file:
                os.fsync(file.fileno())
