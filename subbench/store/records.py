"""What a store keeps about a study. None of it needs the dataset, the models or the plugins to be read."""

from collections.abc import Collection
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any

from subbench.core.design import Design, Matching
from subbench.core.hashing import digest


@dataclass(frozen=True)
class Partition:
    """An axis's rules, and the subdomain of each example, in the order of its `ExampleSet`.

    `test_set` is the hash of the test examples. `test_rules` differ from `rules` where the axis was fitted on the
    test split too.
    """

    test_set: str
    rules: dict[str, str]
    test_rules: dict[str, str]
    train: list[str | None]
    test: list[str | None]
    notes: list[str]

    @cached_property
    def key(self) -> str:
        """A hash of its contents, since a classifier can label differently on another machine."""
        return digest(self.test_set, self.rules, list(self.test_rules.items()), self.train, self.test, self.notes)


@dataclass(frozen=True)
class AxisRecord:
    """One axis of a study. A study that has no axis has one record with an empty `name`.

    `partition` is the key of its `Partition`. `subdomains` gives the rule of each of the design's columns on the
    test split.
    """

    name: str
    partition: str
    subdomains: dict[str, str]
    design: Design

    @property
    def key(self) -> tuple[str, ...]:
        """Two records that have the same key have the same columns, whatever their names and rows."""
        matching = self.design.matching
        if matching:
            return self.partition, *self.subdomains, digest(matching.partition, matching.shares)
        return self.partition, *self.subdomains

    @property
    def partitions(self) -> list[str]:
        """The keys of its own partition, and of the one that it is matched on."""
        matching = self.design.matching
        return [self.partition, matching.partition] if matching else [self.partition]

    @property
    def matched_on(self) -> str | None:
        return self.design.matching.axis if self.design.matching else None

    @property
    def unmatched_name(self) -> str:
        """Its name without the axis that it is matched on."""
        return self.name.replace(Matching.name_axis("", self.matched_on), "", 1) if self.matched_on else self.name


@dataclass(frozen=True)
class ModelRecord:
    """One model of a study.

    `origin` is the same under any label. `family` is set where the name doesn't say which models are versions of each
    other: for a name that was changed in publishing, and for a name that was taken from a file.
    """

    name: str
    key: str
    options: dict[str, Any]
    fine_tuned: bool
    origin: str | None = None
    family: str | None = None

    @property
    def marked_name(self) -> str:
        """Its name in results of training, where it matters that the model has seen every subdomain."""
        return f"{self.name} (already fine-tuned)" if self.fine_tuned else self.name


@dataclass(frozen=True)
class MetricRecord:
    name: str
    key: str
    range: tuple[float, float]
    higher_is_better: bool | None

    @property
    def sign(self) -> int:
        """1 if higher is better, -1 if lower is, and 0 if the metric only describes predictions."""
        return {True: 1, False: -1, None: 0}[self.higher_is_better]


@dataclass(frozen=True)
class CellRecord:
    """One place in a study. `trained_on` names a row of its axis's design.

    Two places that have the same `key` share one stored cell.
    """

    axis: str
    model: str
    trained_on: str
    size: int
    seed: int
    key: str


@dataclass(frozen=True)
class PrivateParts:
    """What publishing must take out of a study: the values of plugins' free-text options, by name, and paths."""

    options: dict[str, list[str]]
    paths: list[str]


@dataclass(frozen=True)
class StudyRecord:
    """One study, with all that is needed to show its results.

    `train` and `test` are the hashes of the examples that it trains and tests on. `pins` are what its models noted
    of their versions. `f1` is that metric's key: every trained cell is scored by F1, asked for or not, to tell
    whether its model is undertrained.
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
    private: PrivateParts | None = None
    test_extras: str | None = None
    """The hash of the test's row numbers and extra fields, which `test` leaves out."""

    def __post_init__(self) -> None:
        models = {model.name for model in self.models}
        rows = {(axis.name, row.name) for axis in self.axes for row in axis.design.rows}
        for cell in self.cells:
            if cell.model not in models or (cell.axis, cell.trained_on) not in rows:
                raise ValueError("it has a cell of an unknown model, axis or row")
        if any(axis.design.column_names != list(axis.subdomains) for axis in self.axes):
            raise ValueError("it has an axis whose design has other subdomains")

    @property
    def key(self) -> str:
        """The same command again has the same key, and so replaces the record."""
        axes = [_pick(axis, "name", "partition", "subdomains") for axis in self.axes]
        models = [_pick(model, "name", "key", "options", "fine_tuned") for model in self.models]
        metrics = [asdict(metric) for metric in self.metrics]
        cells = [asdict(cell) for cell in self.cells]
        grouping = [self.group_by] if self.group_by else []
        matchings = [axis.key for axis in self.axes if axis.design.matching]
        return digest([self.dataset, self.test, axes, models, metrics, cells, *grouping, *matchings])

    @property
    def partitions(self) -> list[str]:
        """The keys of all the partitions that it uses."""
        return [key for axis in self.axes for key in axis.partitions]

    @property
    def trains(self) -> bool:
        return any(axis.design.trains for axis in self.axes)

    @property
    def data(self) -> tuple[str | None, str]:
        """Only studies that have the same data are ranked together."""
        return self.train, self.test

    @property
    def group_by(self) -> str | None:
        field = self.settings.get("group_by")
        return str(field) if field else None

    def narrowed_to(self, models: Collection[str], axes: Collection[str]) -> "StudyRecord":
        """Return the study without its other models and axes, their cells and the notes about them."""
        dropped = [model.name for model in self.models if model.name not in models]
        dropped += [axis.name for axis in self.axes if axis.name not in axes]
        return replace(
            self,
            models=[model for model in self.models if model.name in models],
            axes=[axis for axis in self.axes if axis.name in axes],
            cells=[cell for cell in self.cells if cell.model in models and cell.axis in axes],
            notes=[note for note in self.notes if not is_about(note, dropped)],
        )

    def list_model_specs(self) -> list[tuple[str, Any]] | None:
        """Return each model's setting and spec, or None if a model was named twice, so that they don't line up."""
        specs = [(setting, spec) for setting in ("model", "predictions") for spec in self.settings.get(setting) or ()]
        return specs if len(specs) == len(self.models) else None


def is_about(note: str, names: Collection[str]) -> bool:
    """A note about one axis or one model opens with its name."""
    return any(note.startswith(f"{name}: ") for name in names)


def _pick(record: object, *fields: str) -> dict[str, Any]:
    return {field: getattr(record, field) for field in fields}
