"""Where downloads are kept, and how files appear whole or not at all."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

UNFINISHED = ".unfinished-"


def cache_folder() -> Path:
    """`SUBBENCH_CACHE`, or else the user's cache folder."""
    from platformdirs import user_cache_path

    return Path(os.environ.get("SUBBENCH_CACHE") or user_cache_path("subbench")).expanduser()


def safe_file_name(text: str) -> str:
    """A name for a file, on any system."""
    return re.sub(r"[^\w+.]+|\.{2,}", "-", text).strip("-.").encode()[-150:].decode(errors="ignore") or "unnamed"


@contextmanager
def atomic_write(path: Path) -> Iterator[Path]:
    """A place to write a file or a folder, which becomes `path` if all goes well.

    A file replaces an older one. A folder does not: the first to finish stays.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(UNFINISHED + uuid4().hex)
    try:
        yield draft
        for file in draft.rglob("*") if draft.is_dir() else [draft]:
            if file.is_file():
                with file.open("r+b") as written:
                    os.fsync(written.fileno())
        try:
            draft.replace(path)
        except OSError:
            if not (draft.is_dir() and path.is_dir()):
                raise
    finally:
        if draft.is_dir():
            shutil.rmtree(draft)
        else:
            draft.unlink(missing_ok=True)
