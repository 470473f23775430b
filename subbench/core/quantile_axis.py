"""An axis that cuts a measure at its quantiles."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from math import isnan
from statistics import quantiles
from typing import ClassVar, Literal

from subbench.core.errors import SubbenchError
from subbench.core.example import Example
from subbench.core.options import option
from subbench.registry.plugin_errors import component_errors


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
    bins: int | None = option(None, "Cut at this many quantiles, into q1, q2 and so on.", shown=2, ge=2, le=100)
    edges: tuple[float, ...] | None = option(None, "Cut at these values, as in 1/3/8, into bin1, bin2 and so on.")
    unordered: ClassVar = True

    @property
    def learns_rules(self) -> bool:
        return self.edges is None

    def measures(self, examples: Sequence[Example]) -> list[float | None]:
        values: list[float | None] = []
        with component_errors("axis", self):
            for example in examples:
                value = self.measure(example)
                values.append(None if value is None or isnan(value) else float(value))
        return values

    def fit(self, examples: Sequence[Example]) -> "Cuts":
        if self.edges is not None:
            if self.bins or not self.edges or any(low >= high for low, high in pairwise(self.edges)):
                raise SubbenchError(f"The axis '{self.name}' takes bins= or rising edges=, such as 1/3/8, not both.")
            return self._cuts(tuple(self.edges), "bin")
        values = [value for value in self.measures(examples) if value is not None]
        if len(values) < 2:
            raise SubbenchError(
                f"The axis '{self.name}' can measure only {len(values)} of {len(examples):,} examples, "
                "so it can't split them. Choose another axis."
            )
        bins = self.bins or len(self.labels)
        cuts = self._cuts(tuple(dict.fromkeys(quantiles(values, n=bins, method="inclusive"))), "q")
        if len(cuts.labels) == bins:
            return cuts
        note = f"{self.name} has {len(cuts.labels)} subdomains, not {bins}: many examples share one value."
        return replace(cuts, notes=(note,))

    def _cuts(self, edges: tuple[float, ...], stem: str) -> "Cuts":
        numbered = tuple(f"{stem}{number}" for number in range(1, len(edges) + 2))
        return Cuts(self, edges, self.labels if len(self.labels) == len(numbered) else numbered)


@dataclass(frozen=True)
class Cuts:
    """A fitted `QuantileAxis`."""

    axis: QuantileAxis
    edges: tuple[float, ...]
    labels: tuple[str, ...]
    notes: tuple[str, ...] = ()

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
