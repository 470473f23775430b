"""Trains cells on one of the cluster's nodes."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import ray

import subbench
from subbench import Example, Failure, PackedTask, Progress, Result


class Actor:
    """Gets the study's data once, and keeps its models loaded."""

    def __init__(self, data: Mapping[str, Sequence[Example]], threads: int) -> None:
        os.environ["OMP_NUM_THREADS"] = os.environ["RAYON_NUM_THREADS"] = str(threads)
        self._data = data
        self._worker = subbench.Worker()
        self._model_folders: dict[str, TemporaryDirectory[str]] = {}
        self._progress: Progress | None = None

    def progress(self) -> Progress | None:
        return self._progress

    def run(self, packed: PackedTask, model_key: str, model_files: Mapping[str, Any]) -> Result | Failure:
        """Train one cell. `model_files` are the files of the model's folder, if it has one, in the object store."""
        folder = self._copy_model_folder(model_key, model_files) if model_files else None
        return self._worker.run_packed(packed, self._data, self._keep_progress, model_folder=folder)

    def remove_model_folders(self) -> None:
        for folder in self._model_folders.values():
            folder.cleanup()

    def _keep_progress(self, progress: Progress) -> None:
        self._progress = progress

    def _copy_model_folder(self, model_key: str, model_files: Mapping[str, Any]) -> Path:
        if model_key not in self._model_folders:
            folder = TemporaryDirectory(prefix="subbench-model-")
            for name, reference in model_files.items():
                Path(folder.name, name).write_bytes(ray.get(reference))
            self._model_folders[model_key] = folder
        return Path(self._model_folders[model_key].name)
