"""Turns axes and fields into the conditions that slices are made of."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from decimal import ROUND_CEILING, Decimal
from typing import Any

import numpy as np
from numpy.typing import NDArray

from subbench.core.contracts import Axis
from subbench.core.errors import SubbenchError
from subbench.core.example import Example
from subbench.core.function_components import FunctionAxis
from subbench.core.optional_members import AxisDefaults, defines, with_defaults
from subbench.core.options import options_of
from subbench.core.quantile_axis import FittedQuantileAxis, QuantileAxis
from subbench.core.sequences import unique
from subbench.core.specs import format_value, spec_of
from subbench.registry.plugin_errors import component_errors
from subbench.registry.registry import Registry
from subbench.store.file_formats import Floats
from subbench.study.example_set import ExampleSet
from subbench.study.partitions import CrossedAxis, Partitioner
from subbench.study.splits import Splits

Mask = NDArray[np.bool_]
"""It says of each test example whether it belongs."""

FIELD_PREFIX = "field:"
FEWEST_EXAMPLES = 15
"""A slice needs this many examples in each half of the documents, and so does the rest."""
_MOST_CATEGORIES = 100
_QUARTILES = (0.25, 0.5, 0.75)
_COMPARISONS = {"<=": np.less_equal, ">": np.greater, "<": np.less, ">=": np.greater_equal}
_RELATION_WORDS = {"<=": "at most", ">": "over", "<": "under", ">=": "at least"}


@dataclass(frozen=True, eq=False)
class Category:
    """The examples of one subdomain of an axis."""

    axis: Axis
    subdomain: str
    members: Mask

    @property
    def text(self) -> str:
        return f"{spec_of(self.axis)} is {self.subdomain}"

    @property
    def words(self) -> str:
        return _fill_phrase(self.axis, f"'{self.subdomain}'")


@dataclass(frozen=True, eq=False)
class Threshold:
    """The examples on one side of an `edge`. `quantile_axis` is what measures them for `axis`."""

    axis: Axis
    quantile_axis: QuantileAxis
    relation: str
    edge: float
    members: Mask

    @property
    def is_above(self) -> bool:
        return self.relation.startswith(">")

    @property
    def text(self) -> str:
        return f"{self.axis.name} {self.relation} {format_value(self.edge)}"

    @property
    def words(self) -> str:
        amount = f"{_RELATION_WORDS[self.relation]} {format_value(self.edge)}"
        unit = self.quantile_axis.unit
        if unit and not with_defaults(self.axis, AxisDefaults).phrase:
            amount += f" ({unit})"
        return _fill_phrase(self.axis, amount)


@dataclass(frozen=True, eq=False)
class NoValue:
    """The examples that have no value of a field."""

    axis: Axis
    members: Mask

    @property
    def text(self) -> str:
        return f"{self.axis.name} is missing"

    @property
    def words(self) -> str:
        return _fill_phrase(self.axis, "missing or NA")


Condition = Category | Threshold | NoValue


def _fill_phrase(axis: Axis, value: str) -> str:
    phrase = with_defaults(axis, AxisDefaults).phrase
    return phrase.replace("{}", value) if phrase else f"whose {axis.name} is {value}"


@dataclass
class ConditionSet:
    """What a search has to work with, and what it had to leave out."""

    conditions: list[Condition] = field(default_factory=list)
    slow_axes: list[str] = field(default_factory=list)
    unusable_fields: list[str] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)

    @property
    def axis_names(self) -> list[str]:
        return unique(condition.axis.name for condition in self.conditions)


class ConditionMaker:
    """Fits axes on the test split alone, so that a search needs no training split."""

    def __init__(self, splits: Splits, partitioner: Partitioner) -> None:
        self._splits = replace(splits, train=ExampleSet([]))
        self._partitioner = partitioner

    @property
    def _examples(self) -> Sequence[Example]:
        return self._splits.tested.examples

    def make_for_axes(self, axes: Sequence[Axis]) -> ConditionSet:
        """Use just these axes. Since the user named them, one that fails is an error."""
        condition_set = ConditionSet()
        for axis in axes:
            self._add_axis(axis, condition_set)
        return condition_set

    def make_for_all(self, registry: Registry, with_titles: bool) -> ConditionSet:
        """Use every installed axis that is quick to fit, and every field. One that fails is left out."""
        condition_set = ConditionSet()
        registrations = [entry for entry in registry.registrations if entry.kind == "axis" and not entry.is_prefix]
        for name in unique(registration.name for registration in registrations):
            try:
                axis = registry.build("axis", name, {})
                if defines(axis, "fingerprint"):
                    condition_set.slow_axes.append(name)
                elif with_defaults(axis, AxisDefaults).searchable:
                    self._add_axis(axis, condition_set)
            except SubbenchError as error:
                condition_set.notices.append(f"{name} is not searched. {error}")
        for name in self._list_fields(with_titles):
            try:
                self._add_axis(registry.build("axis", FIELD_PREFIX + name, {}), condition_set)
            except SubbenchError:  # Free text and lists are common, and no fault of the user's.
                condition_set.unusable_fields.append(name)
        return condition_set

    def _list_fields(self, with_titles: bool) -> list[str]:
        names = {str(name) for example in self._examples for name in example.fields}
        if with_titles and any(example.title for example in self._examples):
            names.add("title")
        return sorted(names)

    def _add_axis(self, axis: Axis, condition_set: ConditionSet) -> None:
        with component_errors("axis", axis):
            quantile_axis = self._find_quantile_axis(axis)
            if quantile_axis:
                measures = np.array(quantile_axis.measures(self._examples), float)
                condition_set.conditions += self._make_thresholds(axis, quantile_axis, measures)
                condition_set.conditions += _make_no_value(axis, np.isnan(measures))
                return
        labels = self._partitioner.partition(CrossedAxis((axis,)), self._splits).partition.test
        counts = Counter(label for label in labels if label)
        common = [label for label, count in counts.most_common() if count >= 2 * FEWEST_EXAMPLES]
        if len(common) > _MOST_CATEGORIES:
            condition_set.notices.append(f"Only the {_MOST_CATEGORIES} largest categories of {axis.name} are searched.")
        label_array = np.array(labels, object)
        condition_set.conditions += [Category(axis, label, label_array == label) for label in common[:_MOST_CATEGORIES]]
        condition_set.conditions += _make_no_value(axis, np.array([label is None for label in labels]))

    def _find_quantile_axis(self, axis: Axis) -> QuantileAxis | None:
        """Return what measures the examples, if the axis splits by a number and can be cut anywhere."""
        if isinstance(axis, QuantileAxis):
            return axis
        if "edges" not in options_of(axis) and not isinstance(axis, FunctionAxis):
            return None
        fitted = axis.fit(self._examples)
        return fitted.axis if isinstance(fitted, FittedQuantileAxis) else None

    def _make_thresholds(self, axis: Axis, quantile_axis: QuantileAxis, measures: Floats) -> Iterator[Threshold]:
        """Cut at the quartiles, or where the axis's own `bins=` or `edges=` say."""
        if quantile_axis.bins or quantile_axis.edges:
            edges = list(quantile_axis.fit(self._examples).edges)
        else:
            edges = _find_quartiles(measures)
        relations = ("<=", ">") if quantile_axis.ties == "low" else ("<", ">=")
        for edge in edges:
            for relation in relations:
                compare: Any = _COMPARISONS[relation]
                yield Threshold(axis, quantile_axis, relation, edge, compare(measures, edge))


def _make_no_value(axis: Axis, members: Mask) -> list[NoValue]:
    is_field = axis.name.startswith(FIELD_PREFIX)
    return [NoValue(axis, members)] if is_field and members.sum() >= 2 * FEWEST_EXAMPLES else []


def _find_quartiles(measures: Floats) -> list[float]:
    known = measures[np.isfinite(measures)]
    distinct = np.unique(known)
    if len(distinct) < 2:
        return []
    edges = []
    for quartile in np.quantile(known, _QUARTILES, method="lower"):
        # Nothing lies above the largest value, so a quartile that falls on it cuts just below it.
        position = min(int(np.searchsorted(distinct, quartile)), len(distinct) - 2)
        edges.append(_shortest_between(float(distinct[position]), float(distinct[position + 1])))
    return unique(edges)


def _shortest_between(low: float, high: float) -> float:
    """Return a number with few decimals that is at least `low` and under `high`: 66.7 cuts as 66.666... does."""
    if low.is_integer():
        return low
    for decimals in range(1, 7):
        rounded = float(Decimal(repr(low)).quantize(Decimal(10) ** -decimals, ROUND_CEILING))
        if rounded < high:
            return rounded
    return low
