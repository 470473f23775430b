"""Declares what axes, models, metrics, datasets and executors must do.

Any object of the right shape will do. To take options, be a frozen dataclass with `option` fields.
Each kind also has optional members, which `optional_members` declares.
"""

from collections.abc import Callable, Iterable, Mapping, MutableMapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol, runtime_checkable

from subbench.core.example import Answer, Example
from subbench.core.monitor import Progress
from subbench.core.recipe import Recipe

Split = Literal["train", "test"]


class Named(Protocol):
    @property
    def name(self) -> str: ...


@runtime_checkable
class Dataset(Named, Protocol):
    """A source of examples. `DatasetDefaults` has its optional members."""

    def load(self, split: Split) -> Iterable[Example]:
        """Return the examples of "train" or "test"."""


class FittedAxis(Protocol):
    """An axis whose rules are fixed, as `Axis.fit` returns it. `FittedAxisDefaults` has its optional member."""

    @property
    def rules(self) -> Mapping[str, str]:
        """Each subdomain's name and its rule in words, in the order of the matrix."""

    def assign(self, examples: Sequence[Example]) -> Sequence[str | None]:
        """Return each example's subdomain, or None if it belongs to none."""


@runtime_checkable
class Axis(Named, Protocol):
    """A way to split examples. It runs in the driver, so it may hold lambdas.

    `AxisDefaults` has its optional members.
    """

    def fit(self, examples: Sequence[Example]) -> FittedAxis:
        """Learn the rule from the training examples."""


@runtime_checkable
class Metric(Named, Protocol):
    """A score for one prediction. It runs in the driver, so it may hold lambdas.

    `MetricDefaults` has its optional members.
    """

    @property
    def range(self) -> tuple[float, float]:
        """The lowest and the highest score that it can give."""

    @property
    def higher_is_better(self) -> bool | None:
        """This is None for a metric that only describes predictions. Such a one has no gap and is never ranked."""

    def score(self, prediction: Answer, example: Example) -> float:
        """Score the prediction against the example's gold answers."""


class Runner(Protocol):
    """A model that `Model.load` has made ready to train and predict. `RunnerDefaults` has its optional member."""

    def run(self, sample: Sequence[Example], test: Sequence[Example], seed: int) -> Sequence[Answer | str]:
        """Train afresh on `sample`, and answer each of `test`, which holds no gold answers, in order.

        `subbench eval` gives an empty sample. An empty answer says that a question is unanswerable.
        """


@dataclass(frozen=True)
class Setup:
    """What a study tells its models. `pins` is JSON that the store keeps from one run to the next."""

    recipe: Recipe
    pins: MutableMapping[str, Any]
    trust_remote_code: bool = False


@runtime_checkable
class Model(Named, Protocol):
    """A light, picklable description of a system. `ModelDefaults` has its optional members."""

    def fingerprint(self) -> str:
        """Return text that changes with what the model reads as it runs, such as a file or a server.

        Its source and its state are part of its cells' keys already.
        """

    def load(self) -> Runner:
        """Import heavy libraries and read weights. Each worker calls this once."""


@dataclass(frozen=True)
class Task:
    """One cell to train. `sample` and `test` are hashes; `model_key` is equal for equal models."""

    key: str
    model: Model
    model_key: str
    sample: str
    test: str
    seed: int
    keep: bool = False
    """Whether the result is to hold the trained model's files."""
    work: int = 0
    """A rough cost, in predictions."""
    needs: Mapping[str, Mapping[str, str]] = field(default_factory=dict, compare=False)
    """What a worker must have installed. `Worker.run_packed` and `subbench.check_needs` check it."""


@dataclass(frozen=True)
class Result:
    """A finished task. `details` is JSON: timings, hardware and whatever the runner recorded."""

    key: str
    predictions: Sequence[Answer]
    details: Mapping[str, Any]
    files: Mapping[str, bytes] = field(default_factory=dict, repr=False)


@dataclass(frozen=True)
class Failure:
    """A task that gave no predictions."""

    key: str
    message: str
    traceback: str = field(default="", repr=False)


@runtime_checkable
class Executor(Named, Protocol):
    """A place to train cells. It never touches the store. `ExecutorDefaults` has its optional members."""

    def map(
        self, tasks: Iterable[Task], data: Mapping[str, Sequence[Example]], watch: Callable[[Progress], None]
    ) -> Iterable[Result | Failure]:
        """Give each task to a `subbench.Worker`, earlier ones first, and yield the outcomes in any order.

        `tasks` is a list, or an iterator if the executor is `lazy`. `data` maps the tasks' hashes to examples; pickled
        whole, it holds each example once. Pass the workers' progress to `watch`, if you can.

        A result is in the store by the time that the next is asked for. A generator is closed when the study stops
        short, so it can stop its workers in a `finally`.
        """
