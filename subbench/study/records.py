"""What a store keeps about a study. None of it needs the dataset, the models or the plugins to be read."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Partition:
    """An axis's rules, and the subdomain of each example, in the order of its `Pool`."""

    key: str
    rules: dict[str, str]
    train: list[str | None]
    test: list[str | None]


@dataclass(frozen=True)
class AxisRecord:
    """`subdomains` are those of the matrix, each with its rule; tiny ones are not among them."""

    name: str
    partition: str
    subdomains: dict[str, str]


@dataclass(frozen=True)
class ModelRecord:
    name: str
    key: str
    options: dict[str, Any]
    fine_tuned: bool


@dataclass(frozen=True)
class MetricRecord:
    name: str
    key: str
    range: tuple[float, float]
    higher_is_better: bool | None


@dataclass(frozen=True)
class CellRecord:
    """One place in a study. Two places that have the same `key` share one stored cell."""

    axis: str
    model: str
    trained_on: str
    size: int
    seed: int
    key: str


@dataclass(frozen=True)
class StudyRecord:
    """`train` and `test` are the hashes of the examples; `pins` are what models noted of their versions."""

    dataset: str
    train: str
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
