"""One job array's folder, through which the driver and the jobs talk. It is no part of the store."""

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


@dataclass(frozen=True)
class Submission:
    """Its folder's name is also its jobs' name, so they are found even if the driver died as it submitted them."""

    folder: Path

    @classmethod
    def create(cls, root: Path, groups: Sequence[Sequence[str]], study: bytes) -> "Submission":
        submission = cls(root / f"subbench-{uuid4().hex[:12]}")
        submission.folder.mkdir(0o700)  # It holds the dataset's text.
        (submission.folder / ".gitignore").write_text("*\n")
        (submission.folder / "study").write_bytes(study)
        submission._put("groups.json", json.dumps(groups).encode())
        return submission

    @classmethod
    def all_in(cls, root: Path) -> list["Submission"]:
        """Only this user's: they hold pickles, which are code."""
        folders = sorted(file.parent for file in root.glob("subbench-*/groups.json"))
        return [cls(folder) for folder in folders if folder.stat().st_uid == os.getuid()]

    @property
    def name(self) -> str:
        return self.folder.name

    @cached_property
    def index_of(self) -> dict[str, int]:
        """For each cell, its job's index in the array."""
        groups = json.loads((self.folder / "groups.json").read_bytes())
        return {cell: index for index, group in enumerate(groups) for cell in group}

    def files(self) -> set[str]:
        return {path.name for path in self.folder.glob("*")}

    def has(self, name: str) -> bool:
        return (self.folder / name).exists()

    def read(self, name: str) -> Any:
        return pickle.loads((self.folder / name).read_bytes())

    def write(self, name: str, value: Any) -> None:
        self._put(name, cloudpickle.dumps(value))

    def _put(self, name: str, content: bytes) -> None:
        with (draft := self.folder / f".{uuid4().hex}").open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(self.folder / name)
