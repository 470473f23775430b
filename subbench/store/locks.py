"""Keeps two runs on one store from training the same cell."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

from filelock import FileLock, Timeout

from subbench.core.atomic_files import UNFINISHED
from subbench.store.store import Store

_RUN = f"{UNFINISHED}run-"


class CellLocks:
    """A claim is a file in a run's own folder. It holds while that run holds the folder's lock, so a kill frees it."""

    def __init__(self, store: Store, folder: Path) -> None:
        self._store = store
        self._folder = folder
        self.held: set[str] = set()

    def take(self, cell: str) -> bool:
        """Claim a cell, unless another run has. Each run claims before it looks, so two can't miss each other."""
        self.held.add(cell)
        with self._store.changing():
            (self._folder / cell).touch()
            others = [run for run in self._store.folder.glob(f"{_RUN}*") if run != self._folder]
            if any((run / cell).exists() and self._is_alive(run) for run in others):
                self.drop(cell)
        return cell in self.held

    def drop(self, cell: str) -> None:
        self.held.discard(cell)
        with self._store.changing():
            (self._folder / cell).unlink(missing_ok=True)

    def _is_alive(self, run: Path) -> bool:
        try:
            with FileLock(self._store.confine(run / "lock"), blocking=False):
                pass
        except Timeout:
            return True
        except FileNotFoundError:  # It has just ended.
            return False
        shutil.rmtree(run, ignore_errors=True)
        return False


@contextmanager
def cell_locks(store: Store) -> Iterator[CellLocks]:
    """Give this run its folder of claims, and remove that at the end."""
    folder = store.folder / f"{_RUN}{uuid4().hex}"
    alive = FileLock(folder / "lock")
    try:
        with store.changing():
            folder.mkdir()
            alive.acquire()
        yield CellLocks(store, folder)
    finally:
        alive.release()
        shutil.rmtree(folder, ignore_errors=True)
