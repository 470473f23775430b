"""What a store keeps about a study. None of it needs the dataset, the models or the plugins to be read."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from subbench.core.fingerprint import digest


@dataclass(frozen=True)
class Partition:
    """An axis's rules, and the subdomain of each example, in the order of its `Pool`.

    `test_rules` differ from `rules` where the axis was fitted on the test split too. `test_set` is that one's hash.
    """

    test_set: str
    rules: dict[str, str]
    test_rules: dict[str, str]
    train: list[str | None]
    test: list[str | None]
    notes: list[str]

    @cached_property
    def key(self) -> str:
        """By contents, since a classifier can label differently on another machine."""
        return digest(self.test_set, self.rules, list(self.test_rules.items()), self.train, self.test, self.notes)


@dataclass(frozen=True)
class AxisRecord:
    """`subdomains` are those of the matrix, each with its rule on the test split. With no axis, `name` is empty."""

    name: str
    partition: str
    subdomains: dict[str, str]


@dataclass(frozen=True)
class ModelRecord:
    name: str
    key: str
    options: dict[str, Any]
    fine_tuned: bool

    @property
    def marked_name(self) -> str:
        """For results of training, where it matters that the model has seen every subdomain."""
        return f"{self.name} (already fine-tuned)" if self.fine_tuned else self.name


@dataclass(frozen=True)
class MetricRecord:
    name: str
    key: str
    range: tuple[float, float]
    higher_is_better: bool | None


@dataclass(frozen=True)
class CellRecord:
    """One place in a study. Two places that have the same `key` share one stored cell.

    A model that was only tested has the size 0, and `trained_on` is empty.
    """

    axis: str
    model: str
    trained_on: str
    size: int
    seed: int
    key: str


@dataclass(frozen=True)
class StudyRecord:
    """`train` and `test` are the hashes of the examples; `pins` are what models noted of their versions.

    `train` is None in a study that trains nothing.
    """

    dataset: str
    train: str | None
    test: str
    axes: list[AxisRecord]
    models: list[ModelRecord]
    metrics: list[MetricRecord]
    cells: list[CellRecord]
    notes: list[str]
    settings: dict[str, Any]
    versions: dict[str, str]
    pins: dict[str, Any]
    created: str
