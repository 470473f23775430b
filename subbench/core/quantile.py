"""An axis that cuts a measure at its quantiles."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import isnan
from statistics import quantiles
from typing import Literal

from subbench.core.errors import SubbenchError, cause
from subbench.core.example import Example
from subbench.core.options import option


@dataclass(frozen=True)
class QuantileAxis:
    """Splits by a number: two labels cut at the training median, three at the terciles, and so on.

    An example whose measure is None or NaN belongs to no subdomain.
    """

    name: str
    measure: Callable[[Example], float | None]
    labels: tuple[str, ...] = ("low", "high")
    unit: str = ""
    summary: str = ""
    ties: Literal["low", "high"] = option("low", "The side that gets a value equal to a cut: low or high.")

    def measures(self, examples: Sequence[Example]) -> list[float | None]:
        values: list[float | None] = []
        for example in examples:
            try:
                value = self.measure(example)
                values.append(None if value is None or isnan(value) else float(value))
            except Exception as error:
                raise SubbenchError(
                    f"The axis '{self.name}' failed on example '{example.id}': {cause(error)}"
                ) from error
        return values

    def fit(self, examples: Sequence[Example]) -> "Cuts":
        values = [value for value in self.measures(examples) if value is not None]
        if len(values) < 2:
            raise SubbenchError(
                f"The axis '{self.name}' can measure only {len(values)} of {len(examples):,} examples, "
                "so it can't split them. Choose another axis."
            )
        return Cuts(self, tuple(quantiles(values, n=len(self.labels), method="inclusive")), self.labels)


@dataclass(frozen=True)
class Cuts:
    """A fitted `QuantileAxis`."""

    axis: QuantileAxis
    edges: tuple[float, ...]
    labels: tuple[str, ...]

    @property
    def rules(self) -> dict[str, str]:
        what = self.axis.unit or self.axis.name
        over, after, before = (">", "<", "<=") if self.axis.ties == "low" else (">=", "<=", "<")
        edges = [f"{edge:.10g}" for edge in self.edges]
        rules = [
            f"{what} {before} {edges[0]}",
            *(f"{low} {after} {what} {before} {high}" for low, high in pairwise(edges)),
            f"{what} {over} {edges[-1]}",
        ]
        return dict(zip(self.labels, rules, strict=True))

    def assign(self, examples: Sequence[Example]) -> list[str | None]:
        place = bisect_left if self.axis.ties == "low" else bisect_right
        return [
            None if value is None else self.labels[place(self.edges, value)] for value in self.axis.measures(examples)
        ]
