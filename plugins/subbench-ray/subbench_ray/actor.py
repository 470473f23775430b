"""What runs on the cluster's nodes."""

import os
import pickle
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import ray

import subbench
from subbench import Example, Failure, Progress, Result, Task


class Actor:
    """Gets the study's data once, and keeps its models loaded."""

    def __init__(self, data: Mapping[str, Sequence[Example]], threads: int) -> None:
        os.environ["OMP_NUM_THREADS"] = os.environ["RAYON_NUM_THREADS"] = str(threads)
        self._data, self._worker = data, subbench.Worker()
        self._folders: dict[str, TemporaryDirectory[str]] = {}
        self._checked: set[str] = set()
        self._progress: Progress | None = None

    def progress(self) -> Progress | None:
        return self._progress

    def run(self, model_key: str, needs: Any, content: bytes, files: Mapping[str, Any]) -> Result | Failure:
        """`files` are those of the model's folder, in the object store."""
        if model_key not in self._checked:  # This node may have joined after the others were checked.
            subbench.check_needs(needs)
            self._checked.add(model_key)
        task: Task = pickle.loads(content)
        if files:
            model: Any = task.model
            task = replace(task, model=model.moved(self._folder(model_key, files)))
        return self._worker.run(task, self._data, self._note)

    def tidy(self) -> None:
        for folder in self._folders.values():
            folder.cleanup()

    def _note(self, progress: Progress) -> None:
        self._progress = progress

    def _folder(self, model_key: str, files: Mapping[str, Any]) -> Path:
        if model_key not in self._folders:
            folder = TemporaryDirectory(prefix="subbench-model-")
            for name, content in files.items():
                Path(folder.name, name).write_bytes(ray.get(content))
            self._folders[model_key] = folder
        return Path(self._folders[model_key].name)
