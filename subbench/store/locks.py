"""Keeps two runs on one store from training the same cell, and a removal from taking what a run needs."""

import random
import shutil
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

from filelock import FileLock, Timeout

from subbench.core.atomic_files import UNFINISHED
from subbench.core.console import announce
from subbench.store.store import Store

_RUN = f"{UNFINISHED}run-"
_REMOVING = "removing"
_KEEPING = "keeping"
_LONGEST_PAUSE_IN_SECONDS = 0.1


class CellLocks:
    """A claim is a file in a run's own folder. It holds while that run holds the folder's lock, so a kill frees it."""

    def __init__(self, store: Store, folder: Path) -> None:
        self._store = store
        self._folder = folder
        self.held: set[str] = set()

    def take(self, cell: str) -> bool:
        """Claim a cell, unless another run has."""
        if self._try_claim(cell, rivals=(cell,)):
            self.held.add(cell)
        return cell in self.held

    def drop(self, cell: str) -> None:
        self.held.discard(cell)
        with self._store.changing():
            (self._folder / cell).unlink(missing_ok=True)

    @contextmanager
    def removing(self) -> Iterator[None]:
        """Hold the store for a removal, once no other removal and no `keeping` block is under way."""
        with self._claim_in_turn(_REMOVING, rivals=(_REMOVING, _KEEPING)):
            yield

    @contextmanager
    def keeping(self) -> Iterator[None]:
        """Keep removals out of the block. Runs don't wait for each other here, so a suspended one holds up none."""
        with self._claim_in_turn(_KEEPING, rivals=(_REMOVING,)):
            yield

    @contextmanager
    def _claim_in_turn(self, name: str, rivals: Sequence[str]) -> Iterator[None]:
        pauses = random.Random()  # Two that claim at the same moment both give way, and must not keep in step.
        has_waited = False
        while not self._try_claim(name, rivals):
            if not has_waited:
                announce(f"Waiting for another command that is changing {self._store.folder}.")
            has_waited = True
            time.sleep(pauses.uniform(0, _LONGEST_PAUSE_IN_SECONDS))
        try:
            yield
        finally:
            self.drop(name)

    def _try_claim(self, name: str, rivals: Sequence[str]) -> bool:
        """Each run claims before it looks, so two can't miss each other."""
        with self._store.changing():
            (self._folder / name).touch()
            is_contested = any(map(self._is_claimed_elsewhere, rivals))
        if is_contested:
            self.drop(name)
        return not is_contested

    def mark_running(self, study: str) -> None:
        """Keep a study from being removed until this run ends. Several runs may mark the same study."""
        with self._store.changing():
            (self._folder / f"study-{study}").touch()

    def is_running_elsewhere(self, study: str) -> bool:
        with self._store.changing():
            return self._is_claimed_elsewhere(f"study-{study}")

    def discard(self, path: Path) -> None:
        """Take a file or a folder out of the store in one step. It is deleted with this run's folder.

        If it is a link, only the link goes.
        """
        with self._store.changing():
            self._store.confine(path.parent)
            path.rename(self._folder / f"removed-{uuid4().hex}")

    def _is_claimed_elsewhere(self, name: str) -> bool:
        others = [run for run in self._store.folder.glob(f"{_RUN}*") if run != self._folder]
        return any((run / name).exists() and self._is_alive(run) for run in others)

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


@contextmanager
def no_removal(store: Store) -> Iterator[None]:
    """Keep `store remove` waiting inside the block, and wait for one that has begun."""
    with cell_locks(store) as locks, locks.keeping():
        yield
