"""Several stores, read as one."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from subbench.core.errors import SubbenchError
from subbench.core.example import Example
from subbench.core.sequences import unique
from subbench.store.file_formats import Floats
from subbench.store.group_numbers import require_groups
from subbench.store.records import StudyRecord
from subbench.store.store import Store


class StoredStudy(NamedTuple):
    record: StudyRecord
    store: Store


class StoreSet:
    """`studies` are those that the stores held when they were opened, the oldest first."""

    def __init__(self, folders: Sequence[Path]) -> None:
        for folder in folders:
            if not (folder.expanduser() / "store.json").is_file():
                raise SubbenchError(f"{folder} is no subbench store. Give a folder that `subbench run` has written.")
        self.stores = [Store(folder) for folder in folders]
        studies = [StoredStudy(record, store) for store in self.stores for record in store.read_studies()]
        self.studies = sorted(studies, key=lambda study: study.record.created)
        self._store_by_cell: dict[str, Store | None] = {}

    @property
    def records(self) -> list[StudyRecord]:
        return [study.record for study in self.studies]

    def store_for(self, cell: str) -> Store | None:
        """Choose the one store that serves a cell: two machines' predictions can differ, and must not be mixed.

        It is the store that has scored the cell most, then the one that has its text, then the first.
        """
        if cell not in self._store_by_cell:
            stores = [store for store in self.stores if store.has_cell(cell)]
            if len(stores) > 1:
                stores.sort(key=lambda store: (-store.count_metrics(cell), store.published))
            self._store_by_cell[cell] = stores[0] if stores else None
        return self._store_by_cell[cell]

    def finished_cells(self) -> dict[str, Store]:
        """Return the store that serves each finished cell of any study."""
        stores = {cell.key: self.store_for(cell.key) for record in self.records for cell in record.cells}
        return {key: store for key, store in stores.items() if store}

    def read_test_labels(self, partition: str) -> list[str | None]:
        store = next(store for record, store in self.studies if partition in record.partitions)
        return store.read_test_labels(partition)

    def read_test_facts(self, test: str) -> dict[str, Floats]:
        return self._stores_with_test(test)[0].read_facts("tests", test)

    def read_test_examples(self, test: str) -> list[Example] | None:
        """Return a test set as its newest study had it, or None if only published copies have it."""
        for record, store in reversed(self.studies):
            if record.test == test and not store.published:
                return store.read_test_examples(test, record.test_extras)
        return None

    def read_groups(self, test: str, field: str) -> Sequence[int | None]:
        for store in self._stores_with_test(test):
            if groups := store.read_groups(test, field):
                return groups
        if examples := self.read_test_examples(test):
            return require_groups(field, examples)
        raise SubbenchError(
            f"Can't group the test examples by '{field}': a published copy holds no fields. "
            "Use title, passage or example, or give the full store."
        )

    def _stores_with_test(self, test: str) -> list[Store]:
        return unique(store for record, store in self.studies if record.test == test)
