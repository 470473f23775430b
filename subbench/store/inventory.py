"""Counts each study's cells and its use of the disk."""

from collections import Counter
from dataclasses import dataclass

from subbench.store.disk_use import count_bytes, find_cell_entries, find_data_entries
from subbench.store.records import StudyRecord
from subbench.store.store import Store


@dataclass(frozen=True)
class StudyUse:
    """`own_byte_count` is the part of `byte_count` that no other study shares."""

    key: str
    study: StudyRecord
    cell_count: int
    finished_count: int
    byte_count: int
    own_byte_count: int


def take_inventory(store: Store) -> list[StudyUse]:
    """Return an entry for each study, the oldest first."""
    studies = store.read_studies_by_key()
    paths_by_study = {
        key: {store.study_path(key), *find_cell_entries(store, [study]), *find_data_entries(store, [study])}
        for key, study in studies.items()
    }
    user_counts = Counter(path for paths in paths_by_study.values() for path in paths)
    sizes = {path: count_bytes(path) for path in user_counts}
    inventory = []
    for key, study in studies.items():
        paths = paths_by_study[key]
        cells = {cell.key for cell in study.cells}
        byte_count = sum(sizes[path] for path in paths)
        own_byte_count = sum(sizes[path] for path in paths if user_counts[path] == 1)
        inventory.append(StudyUse(key, study, len(cells), sum(map(store.has_cell, cells)), byte_count, own_byte_count))
    return inventory
