"""Makes an axis from a measure, by cutting it at its quantiles."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from math import isnan
from typing import ClassVar, Literal

from subbench.core.errors import FailedOnExample, SubbenchError
from subbench.core.example import Example
from subbench.core.options import option


@dataclass(frozen=True)
class QuantileAxis:
    """An axis that splits by a number: two labels cut at the training median, three at the terciles, and so on.

    An example whose measure is None or NaN belongs to no subdomain.
    """

    name: str
    measure: Callable[[Example], float | None]
    labels: tuple[str, ...] = ("low", "high")
    unit: str = ""
    summary: str = ""
    phrase: str = ""
    ties: Literal["low", "high"] = option("low", "The side that gets a value equal to a cut: low or high.")
    bins: int | None = option(None, "Cut at this many quantiles, into q1, q2 and so on.", shown=2, ge=2, le=100)
    edges: tuple[float, ...] | None = option(None, "Cut at these values, as in 1/3/8, into bin1, bin2 and so on.")
    unordered: ClassVar = True

    @property
    def learns_rules(self) -> bool:
        return self.edges is None

    def measures(self, examples: Sequence[Example]) -> list[float | None]:
        """Return each example's measure, or None if it has none."""
        values: list[float | None] = []
        for example in examples:
            try:
                value = self.measure(example)
                values.append(None if value is None or isnan(value) else float(value))
            except SubbenchError:
                raise
            except Exception as error:
                raise FailedOnExample(f"The axis '{self.name}'", example.id, error) from error
        return values

    def fit(self, examples: Sequence[Example]) -> "FittedQuantileAxis":
        if self.edges is None:
            return self._cut_at_quantiles(examples)
        edges_fall = any(low >= high for low, high in pairwise(self.edges))
        if self.bins or not self.edges or edges_fall:
            raise SubbenchError(f"The axis '{self.name}' takes bins= or rising edges=, such as 1/3/8, not both.")
        return self._cut_at(tuple(self.edges), label_stem="bin")

    def _cut_at_quantiles(self, examples: Sequence[Example]) -> "FittedQuantileAxis":
        from statistics import quantiles

        values = [value for value in self.measures(examples) if value is not None]
        if len(values) < 2:
            raise SubbenchError(
                f"The axis '{self.name}' can measure only {len(values)} of {len(examples):,} examples, "
                "so it can't split them. Choose another axis."
            )
        bins = self.bins or len(self.labels)
        distinct_edges = tuple(dict.fromkeys(quantiles(values, n=bins, method="inclusive")))
        fitted = self._cut_at(distinct_edges, label_stem="q")
        if len(fitted.labels) == bins:
            return fitted
        note = f"{self.name} has {len(fitted.labels)} subdomains, not {bins}: many examples share one value."
        return replace(fitted, notes=(note,))

    def _cut_at(self, edges: tuple[float, ...], label_stem: str) -> "FittedQuantileAxis":
        """Use the axis's labels if there is one for each subdomain, and else number the subdomains."""
        subdomain_count = len(edges) + 1
        if len(self.labels) == subdomain_count:
            return FittedQuantileAxis(self, edges, self.labels)
        numbered_labels = tuple(f"{label_stem}{index + 1}" for index in range(subdomain_count))
        return FittedQuantileAxis(self, edges, numbered_labels)


@dataclass(frozen=True)
class FittedQuantileAxis:
    """A `QuantileAxis` with the values at which it cuts."""

    axis: QuantileAxis
    edges: tuple[float, ...]
    labels: tuple[str, ...]
    notes: tuple[str, ...] = ()

    @property
    def rules(self) -> dict[str, str]:
        quantity = self.axis.unit or self.axis.name
        edges = [f"{edge:.10g}" for edge in self.edges]
        if self.axis.ties == "low":
            first = f"{quantity} <= {edges[0]}"
            middle = [f"{low} < {quantity} <= {high}" for low, high in pairwise(edges)]
            last = f"{quantity} > {edges[-1]}"
        else:
            first = f"{quantity} < {edges[0]}"
            middle = [f"{low} <= {quantity} < {high}" for low, high in pairwise(edges)]
            last = f"{quantity} >= {edges[-1]}"
        return dict(zip(self.labels, [first, *middle, last], strict=True))

    def assign(self, examples: Sequence[Example]) -> list[str | None]:
        find_bin = bisect_left if self.axis.ties == "low" else bisect_right
        values = self.axis.measures(examples)
        return [None if value is None else self.labels[find_bin(self.edges, value)] for value in values]
