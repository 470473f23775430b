"""Reads and writes one job array's folder, through which the driver and the jobs talk. It is no part of the store."""

import json
import os
import pickle
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any
from uuid import uuid4

import cloudpickle

STUDY_FILE = "study"
"""It holds the packed tasks and the examples. Each cell's result is a file with the cell's name."""
MISMATCH_FILE = "mismatch"
"""A job writes its error here if its node lacks what a task needs."""
_GROUPS_FILE = "groups.json"
_COLLECTED_SUFFIX = ".stored"


@dataclass(frozen=True)
class Submission:
    """One job array. Its jobs have the folder's name, so they are found even if the driver died as it sent them."""

    folder: Path

    @classmethod
    def create(cls, root: Path, groups: Sequence[Sequence[str]], study: bytes) -> "Submission":
        """Make the folder for an array that has one job for each group of cells."""
        submission = cls(root / f"subbench-{uuid4().hex[:12]}")
        submission.folder.mkdir(0o700)  # It holds the dataset's text.
        (submission.folder / ".gitignore").write_text("*\n")
        (submission.folder / STUDY_FILE).write_bytes(study)
        submission._write_atomically(_GROUPS_FILE, json.dumps(groups).encode())
        return submission

    @classmethod
    def find_all(cls, root: Path) -> list["Submission"]:
        """Return this user's submissions. Those of others hold pickles, which are code, and so are never read."""
        folders = sorted(file.parent for file in root.glob(f"subbench-*/{_GROUPS_FILE}"))
        return [cls(folder) for folder in folders if folder.stat().st_uid == os.getuid()]

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def logs(self) -> Path:
        return self.folder / "logs"

    @cached_property
    def job_indices(self) -> dict[str, int]:
        """The index in the array of each cell's job."""
        groups = json.loads((self.folder / _GROUPS_FILE).read_bytes())
        indices: dict[str, int] = {}
        for index, cells in enumerate(groups):
            indices |= dict.fromkeys(cells, index)
        return indices

    def list_files(self) -> set[str]:
        return {path.name for path in self.folder.glob("*")}

    def has(self, name: str) -> bool:
        return (self.folder / name).exists()

    def read(self, name: str) -> Any:
        return pickle.loads((self.folder / name).read_bytes())

    def write(self, name: str, value: Any) -> None:
        self._write_atomically(name, cloudpickle.dumps(value))

    def mark_collected(self, cell: str) -> None:
        """Note that no driver needs this cell's result any more."""
        self.write(cell + _COLLECTED_SUFFIX, None)

    def is_all_collected(self) -> bool:
        return {cell + _COLLECTED_SUFFIX for cell in self.job_indices} <= self.list_files()

    def _write_atomically(self, name: str, content: bytes) -> None:
        temporary = self.folder / f".{uuid4().hex}"
        with temporary.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(self.folder / name)
