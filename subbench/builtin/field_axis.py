"""`--axis field:NAME`: splits on a column of the user's own."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, ClassVar, Literal

from subbench.core.contracts import ALL, MIXED, FittedAxis
from subbench.core.errors import SubbenchError, did_you_mean
from subbench.core.example import Example
from subbench.core.options import inherit, option
from subbench.core.quantile import QuantileAxis
from subbench.core.text import composed
from subbench.data.cells import NO_NUMBER, as_text
from subbench.data.options import name_of

_MOST_CATEGORIES = 1000
_NUMBER = re.compile(r"[-+]?(?:(?:0|[1-9][0-9]*)(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]{1,2})?")  # 007 is a code.
_DECIMAL_COMMA = re.compile(r"[-+]?(?:0,[0-9]+|[0-9]+,(?![0-9]{3}$)[0-9]+)")  # 1,234 may be a thousand.
_NUMBER_LIKE = re.compile(r"[-+]?(?!0[0-9])[0-9][0-9,. ]*")


@dataclass(frozen=True)
class FieldAxis:
    name: str
    column: str
    kind: Literal["auto", "category", "number"] = option("auto", "auto, category or number.")
    ties: Literal["low", "high"] | None = inherit(QuantileAxis, "ties")
    bins: int | None = inherit(QuantileAxis, "bins")
    edges: tuple[float, ...] | None = inherit(QuantileAxis, "edges")
    unordered: ClassVar = True

    def fit(self, examples: Sequence[Example]) -> FittedAxis:
        values = set(self.values(examples)) - {""}
        if all(map(_NUMBER_LIKE.fullmatch, values - {*NO_NUMBER})):  # Among names, NA may be one.
            values -= {*NO_NUMBER}
        comma = any(map(_DECIMAL_COMMA.fullmatch, values)) and not any("." in value for value in values)
        numbers = {value: _number(value, comma) for value in values}
        numeric = None not in numbers.values()
        mostly = 2 * sum(n is not None or bool(_NUMBER_LIKE.fullmatch(v)) for v, n in numbers.items()) > len(values)
        asked = self.kind == "number" or self.bins or self.edges or self.ties
        if asked or (self.kind == "auto" and mostly and len(set(numbers.values()) if numeric else values) > 2):
            measure = partial(self._measure, comma)
            cutter = QuantileAxis(
                self.name, measure, unit=self.column, ties=self.ties or "low", bins=self.bins, edges=self.edges
            )
            return cutter.fit(examples)
        if len(values) > _MOST_CATEGORIES:
            raise SubbenchError(
                f"The field '{self.column}' has {len(values):,} different values, and an axis takes at most "
                f"{_MOST_CATEGORIES:,} categories. Choose another."
            )
        ordered = sorted(values, key=lambda value: (numbers[value] if numeric else 0, value))
        return Categories(self, {_label(value): f"{self.column} is {_canonical(value)}" for value in ordered})

    def values(self, examples: Sequence[Example]) -> list[str]:
        """Each example's, as text; empty if it has none."""
        values = [self._value(example) for example in examples]
        if examples and not any(values):
            known = sorted({"title", *(name for example in examples for name in example.fields)})
            advice = did_you_mean(self.column, set(known) - {self.column}) or f" Their fields: {', '.join(known)}."
            raise SubbenchError(f"No example of one split has a value for the field '{self.column}'.{advice}")
        return values

    def _value(self, example: Example) -> str:
        value: Any = example.fields.get(self.column)
        if value is None:
            wanted, own = name_of(self.column), {"title": example.title, **example.fields}
            value = next((value for name, value in own.items() if name_of(name) == wanted), None)
        try:
            return "" if value is None or value != value else composed(as_text(value, "value")).strip()
        except TypeError:
            raise SubbenchError(f"The field '{self.column}' of example '{example.id}' is no text or number.") from None

    def _measure(self, comma: bool, example: Example) -> float | None:
        number = _number(text := self._value(example), comma)
        if number is None and text not in NO_NUMBER:
            raise SubbenchError(
                f"The field '{self.column}' holds numbers, but example '{example.id}' has {text[:30]!r}. Write it as "
                f"in 1234.5, or leave it empty. For categories, give {self.name}:kind=category."
            )
        return number


@dataclass(frozen=True)
class Categories:
    axis: FieldAxis
    rules: Mapping[str, str]
    notes: list[str] = field(default_factory=list)

    def assign(self, examples: Sequence[Example]) -> list[str | None]:
        labels = [value and _label(value) for value in self.axis.values(examples)]
        if unseen := sum(label not in self.rules and label not in NO_NUMBER for label in labels):
            self.notes.append(f"{unseen:,} test examples have a {self.axis.column} that no training example has.")
        return [label if label in self.rules else None for label in labels]


def _number(text: str, comma: bool) -> float | None:
    text = text.replace(",", ".") if comma else text
    return float(text) if _NUMBER.fullmatch(text) else None


def _canonical(value: str) -> str:
    """Formats differ in how they write a switch and a whole number."""
    return value.lower() if value.lower() in ("true", "false") else re.sub(r"^(-?[0-9]+)\.0$", r"\1", value)


def _label(value: str) -> str:
    return f"'{value}'" if value in (ALL, MIXED) else _canonical(value)
