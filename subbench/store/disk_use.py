"""Finds the files and folders of a store that its studies use, and measures them. It follows no link."""

import os
import stat
from collections.abc import Iterable
from pathlib import Path

from subbench.store.records import StudyRecord
from subbench.store.store import Store


def find_cell_entries(store: Store, studies: Iterable[StudyRecord]) -> set[Path]:
    """Return the folders of the studies' finished cells, and of the models that were kept for them."""
    keys = {cell.key for study in studies for cell in study.cells}
    kept_models = store.confine(store.folder / "models").glob("*-*")
    models = {path for path in kept_models if path.name.rpartition("-")[2] in keys}
    return models | find_entries(store, "cells", keys)


def find_data_entries(store: Store, studies: Iterable[StudyRecord]) -> set[Path]:
    """Return the folders of the studies' test sets and partitions."""
    entries: set[Path] = set()
    for study in studies:
        entries |= find_entries(store, "tests", [study.test])
        entries |= find_entries(store, "partitions", study.partitions)
    return entries


def find_entries(store: Store, kind: str, keys: Iterable[str]) -> set[Path]:
    """Return those of a folder's entries that exist. The folder must lie in the store; an entry may be a link."""
    store.confine(store.folder / kind)
    paths = (store.path(kind, key) for key in keys)
    return {path for path in paths if os.path.lexists(path)}


def count_bytes(path: Path) -> int:
    """Add up the sizes of the files in a folder. What another process removes meanwhile counts for nothing."""
    try:
        status = path.lstat()
        return sum(map(count_bytes, path.iterdir())) if stat.S_ISDIR(status.st_mode) else status.st_size
    except FileNotFoundError:
        return 0
