"""Makes an axis or a model of a plain function."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any, Self

from subbench.core.contracts import FittedAxis
from subbench.core.errors import SubbenchError
from subbench.core.example import Answer, Example
from subbench.core.quantile_axis import QuantileAxis

_MOST_CATEGORIES = 100


@dataclass(frozen=True)
class FunctionAxis:
    """Splits by `function(example)`: at the median if it gives numbers, and else by its values. None is no value."""

    name: str
    function: Callable[[Example], Any]

    def fit(self, examples: Sequence[Example]) -> FittedAxis:
        values = {self.function(example) for example in examples}
        values = {value for value in values if value is not None and value == value}  # NaN differs from itself.
        if len(values) > 2 and all(isinstance(value, Real) for value in values):
            return QuantileAxis(self.name, self.function).fit(examples)
        if len(values) > _MOST_CATEGORIES:
            raise SubbenchError(
                f"The axis '{self.name}' gives {len(values):,} different values. Return a number or a category."
            )
        return _Categories(self, {value: str(value) for value in sorted(values, key=str)})


@dataclass(frozen=True)
class _Categories:
    axis: FunctionAxis
    names: dict[Any, str]

    @property
    def rules(self) -> dict[str, str]:
        return {name: f"{self.axis.name} is {name}" for name in self.names.values()}

    def assign(self, examples: Sequence[Example]) -> list[str | None]:
        return [self.names.get(self.axis.function(example)) for example in examples]


@dataclass(frozen=True)
class FunctionModel:
    """A model whose `function` takes what its parameters say.

    `(sample, test)` or `(sample, test, seed)` trains, and answers all of the test. `(example)`, or the parameters
    `question` and `context` in either order, answers one question and learns nothing.
    """

    name: str
    function: Callable[..., Any]

    def __post_init__(self) -> None:
        if not 1 <= len(self._parameters) <= 3:
            raise SubbenchError(
                f"The function '{self.name}' is no model: it must take (sample, test, seed), (question, context) "
                "or (example)."
            )

    @property
    def _parameters(self) -> list[str]:
        """The names of the parameters that it must be given, and of `seed` if it has that."""
        parameters = inspect.signature(self.function).parameters.values()
        named = [one for one in parameters if one.kind not in (one.VAR_POSITIONAL, one.VAR_KEYWORD)]
        return [one.name for one in named if one.default is one.empty or one.name == "seed"]

    def fingerprint(self) -> str:
        return "function"

    def load(self) -> Self:
        return self

    def run(self, sample: Sequence[Example], test: Sequence[Example], seed: int) -> Sequence[Answer | str]:
        parameters = self._parameters
        keywords = {"seed": seed} if "seed" in parameters else {}
        others = [name for name in parameters if name != "seed"]
        if set(others) == {"question", "context"}:
            return [self.function(question=one.question, context=one.context, **keywords) for one in test]
        if len(others) == 1:
            return [self.function(example, **keywords) for example in test]
        return list(self.function(*(sample, test, seed)[: len(others)], **keywords))


def wrap_function(kind: str, component: object) -> object:
    """Return the axis or the model that a plain function stands for. Anything else stands for itself."""
    if not callable(component) or isinstance(component, type) or hasattr(component, "name"):
        return component
    inner = getattr(component, "func", component)  # A `functools.partial` has no name of its own.
    name = getattr(inner, "__name__", type(inner).__name__).replace("<lambda>", "function")
    if kind == "axis":
        return FunctionAxis(name, component)
    return FunctionModel(name, component) if kind == "model" else component
