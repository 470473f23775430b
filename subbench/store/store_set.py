"""Several stores, read as one."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from subbench.core.errors import SubbenchError
from subbench.core.example import Example
from subbench.store.records import StudyRecord
from subbench.store.store import Floats, Store
from subbench.store.test_groups import field_groups


class StoreSet:
    """`sources` are the stores' studies, oldest first. It reads what the stores held when it was first asked."""

    def __init__(self, folders: Sequence[Path]) -> None:
        for folder in folders:
            if not (folder.expanduser() / "store.json").is_file():
                raise SubbenchError(f"{folder} is no subbench store. Give a folder that `subbench run` has written.")
        self.stores = [Store(folder) for folder in folders]
        found = [(study, store) for store in self.stores for study in store.studies()]
        self.sources = sorted(found, key=lambda source: source[0].created)
        self._holders: dict[str, Store | None] = {}

    def holder(self, cell: str) -> Store | None:
        """One store serves a cell: two machines' predictions for it can differ, and must not be mixed.

        It is the one that has scored it most, then the one that has its text, then the first.
        """
        if cell not in self._holders:
            holders = [store for store in self.stores if store.has_cell(cell)]
            if len(holders) > 1:
                holders.sort(key=lambda store: (-store.metrics_scored(cell), store.published))
            self._holders[cell] = holders[0] if holders else None
        return self._holders[cell]

    def scores(self, cell: str, metric: str, count: int) -> "Floats | None":
        store = self.holder(cell)
        return store.scores(cell, metric, count) if store and store.has_scores(cell, metric) else None

    def details(self, cell: str) -> dict[str, Any]:
        return store.details(cell) if (store := self.holder(cell)) else {}

    def test_subdomains(self, partition: str) -> list[str | None]:
        store = next(store for study, store in self.sources if any(a.partition == partition for a in study.axes))
        return store.test_subdomains(partition)

    def test_facts(self, test: str) -> dict[str, Floats]:
        return self._with_test(test)[0].facts("tests", test)

    def test_examples(self, test: str) -> list[Example] | None:
        """None if every store that has them is a published copy."""
        return next((store.test_examples(test) for store in self._with_test(test) if not store.published), None)

    def groups(self, test: str, field: str) -> Sequence[float | None]:
        for store in self._with_test(test):
            if stored := store.groups(test, field):
                return stored
        if examples := self.test_examples(test):
            return field_groups(field, examples)
        raise SubbenchError(
            f"Can't group the test examples by '{field}': a published copy holds no fields. "
            "Use title, passage or example, or give the full store."
        )

    def sources_of(self, merged: StudyRecord) -> list[tuple[StudyRecord, Store]]:
        """Those with its training and test data."""
        return [(s, store) for s, store in self.sources if s.data == merged.data]

    def _with_test(self, test: str) -> list[Store]:
        return list(dict.fromkeys(store for study, store in self.sources if study.test == test))
