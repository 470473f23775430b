"""What a store keeps about a study. None of it needs the dataset, the models or the plugins to be read."""

from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

from subbench.core.hashing import digest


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

    @property
    def key(self) -> tuple[str, ...]:
        return self.partition, *self.subdomains


@dataclass(frozen=True)
class ModelRecord:
    """`origin` is the same under any label. `family` stands for a name that was changed in publishing it."""

    name: str
    key: str
    options: dict[str, Any]
    fine_tuned: bool
    origin: str | None = None
    family: str | None = None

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

    @property
    def sign(self) -> int:
        """1 if higher is better, -1 if lower is, and 0 if it only describes predictions."""
        return {True: 1, False: -1, None: 0}[self.higher_is_better]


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
class Private:
    """What publishing must take out of a study: the values of plugins' free-text options, by name, and paths."""

    options: dict[str, list[str]]
    paths: list[str]


@dataclass(frozen=True)
class StudyRecord:
    """`train` and `test` are the hashes of the examples; `pins` are what models noted of their versions.

    `train` is None in a study that trains nothing. `f1` is that metric's key: every trained cell is scored by it,
    asked for or not, to tell whether its model is undertrained.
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
    f1: str | None = None
    private: Private | None = None

    def __post_init__(self) -> None:
        models, axes = {model.name for model in self.models}, {axis.name for axis in self.axes}
        if any(cell.model not in models or cell.axis not in axes for cell in self.cells):
            raise ValueError("it has a cell of an unknown model or axis")

    @property
    def key(self) -> str:
        """The same command again has the same key, and replaces the record."""
        models = [
            {name: getattr(model, name) for name in ("name", "key", "options", "fine_tuned")} for model in self.models
        ]
        axes, metrics, cells = ([asdict(one) for one in part] for part in (self.axes, self.metrics, self.cells))
        return digest([self.dataset, self.test, axes, models, metrics, cells, *filter(None, [self.group_by])])

    @property
    def data(self) -> tuple[str | None, str]:
        """Only studies that have the same can be compared."""
        return self.train, self.test

    @property
    def f1_key(self) -> str | None:
        return self.f1 or next((metric.key for metric in self.metrics if metric.name == "f1"), None)

    @property
    def group_by(self) -> str | None:
        return str(field) if (field := self.settings.get("group_by")) else None
