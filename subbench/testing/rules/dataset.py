"""The rules that a dataset must keep."""

from functools import cached_property

from subbench.core.contracts import Dataset
from subbench.core.errors import SubbenchError
from subbench.core.example import Example
from subbench.core.optional_members import DatasetDefaults, with_defaults
from subbench.data.checks import check_examples
from subbench.registry.plugin_errors import component_errors
from subbench.testing.rules.common import Rules


def dataset_rules(dataset: Dataset) -> Rules:
    checks = _DatasetChecks(dataset)
    return {"gives valid examples": checks.check_valid, "is deterministic": checks.check_deterministic}


class _DatasetChecks:
    def __init__(self, dataset: Dataset) -> None:
        self._dataset = dataset

    def check_valid(self) -> str | None:
        remarks: list[str] = []
        for split, examples in self._first_load.items():
            _, notices = check_examples(examples, f"split '{split}'")
            remarks += notices
        return " ".join(remarks) or None

    def check_deterministic(self) -> None:
        for split, examples in self._load().items():
            if set(examples) != set(self._first_load[split]):
                raise SubbenchError(f"Its split '{split}' had other examples the second time. Seed what it draws.")

    @cached_property
    def _first_load(self) -> dict[str, list[Example]]:
        return self._load()

    def _load(self) -> dict[str, list[Example]]:
        with component_errors("dataset", self._dataset):
            splits = with_defaults(self._dataset, DatasetDefaults).splits
            return {split: list(self._dataset.load(split)) for split in splits}
