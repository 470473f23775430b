"""A store's folder, which may be a stranger's, or damaged, or on a disk that is full."""

import errno
import os
import re
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from subbench.core.atomic_files import atomic_write
from subbench.core.errors import SubbenchError, cause_of
from subbench.data import size_limits
from subbench.data.formats.opening import PARSE_ERRORS
from subbench.store.file_formats import read_json, read_table

_KEY = re.compile(r"[0-9a-f]{32}")


class Damaged(SubbenchError):
    """A stored file that is not what was written."""

    def __init__(self, fault: str) -> None:
        super().__init__(f"{fault} Run its study again; if that names it too, move it away first.")
        self.fault = fault


class ConfinedFolder:
    """Reads and writes only inside itself, and names what goes wrong. Errors offer `flag` as the way to another."""

    def __init__(self, folder: Path, flag: str) -> None:
        self.folder = folder.expanduser()
        self._real = Path(os.path.realpath(self.folder))
        self._flag = flag

    def path(self, *kinds_and_keys: str) -> Path:
        """Return a path such as cells/KEY/scores/KEY, in which every second part is a key."""
        # Keys are also read from strangers' stores, and must not lead out of them.
        if not all(_KEY.fullmatch(key) for key in kinds_and_keys[1::2]):
            raise SubbenchError(f"The store {self.folder} is damaged: it has a key that is no hash.")
        return self.folder.joinpath(*kinds_and_keys)

    def confine(self, path: Path) -> Path:
        """Return `path`, unless a link in a stranger's store would lead from it to the user's other files."""
        if not Path(os.path.realpath(path)).is_relative_to(self._real):
            raise SubbenchError(f"Can't read or write {path}: it is a link that leads out of the store. Remove it.")
        return path

    def read_json(self, path: Path) -> Any:
        return read_json(self._check_file(path))

    def read_table(self, path: Path) -> Any:
        return read_table(self._check_file(path))

    def _check_file(self, path: Path) -> Path:
        status = self.confine(path).stat()
        if not stat.S_ISREG(status.st_mode):  # A pipe would never end.
            raise ValueError("it is no ordinary file")
        size_limits.check_size(path, status.st_size)
        return path

    @contextmanager
    def reading(self, path: Path) -> Iterator[None]:
        """Turn any failure to read `path` into an error that names it."""
        try:
            yield
        except (OSError, NotImplementedError, *PARSE_ERRORS) as error:
            fault = f"Can't read {path} ({cause_of(error)})."
            # A file that we may not read, or a disk that is away, is no reason to train a cell again.
            if isinstance(error, OSError) and error.errno not in (None, errno.ENOENT, errno.ENOTDIR):
                raise SubbenchError(fault) from error
            raise Damaged(fault) from error

    @contextmanager
    def writing(self, path: Path) -> Iterator[Path]:
        """Give a temporary path, which becomes `path` if all goes well."""
        with self.changing(), atomic_write(self.confine(path)) as temporary:
            yield temporary

    @contextmanager
    def changing(self) -> Iterator[None]:
        """Turn any failure to write into an error that says what is kept."""
        try:
            yield
        except OSError as error:
            raise SubbenchError(
                f"Can't write to the store {self.folder} ({cause_of(error)}). Finished cells are kept: "
                f"mend the cause and run the same command again, or give another {self._flag}."
            ) from error
