"""`--axis field:NAME`: splits on a column of the user's own."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, ClassVar, Literal

from subbench.core.contracts import ALL, MIXED, FittedAxis
from subbench.core.errors import SubbenchError, did_you_mean
from subbench.core.example import Example
from subbench.core.options import inherit, option
from subbench.core.quantile_axis import QuantileAxis
from subbench.data.categories import category_key, category_spelling
from subbench.data.layouts.values import NO_NUMBER, as_text
from subbench.data.source_options import name_of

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
    keep_na: bool = option(False, "Take NA for a category, such as Namibia, and not for a missing value.")
    unordered: ClassVar = True

    def fit(self, examples: Sequence[Example]) -> FittedAxis:
        spellings = self._usual_spellings(examples)
        values = set(spellings.values())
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
        rules = {_label(value): f"{self.column} is {value}" for value in ordered}
        labels = {key: _label(spelling) for key, spelling in spellings.items()}
        return Categories(self, rules, labels)

    def key(self, value: str) -> str | None:
        """The category of one of `values`, or None for no value."""
        if self.keep_na and value == "NA":
            return category_key(value.lower())
        return category_key(value)

    def _usual_spellings(self, examples: Sequence[Example]) -> dict[str, str]:
        """Each category's most frequent spelling. A tie is settled by sorting, so the file's order doesn't count."""
        counts = Counter(self.values(examples))
        spellings: dict[str, str] = {}
        for value in sorted(counts, key=lambda value: (-counts[value], value)):
            if (key := self.key(value)) is not None:
                spellings.setdefault(key, value)
        return spellings

    def values(self, examples: Sequence[Example]) -> list[str]:
        """Each example's, as text; empty if it has none."""
        values = [self._value(example) for example in examples]
        if examples and not any(map(self.key, values)):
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
            return "" if value is None or value != value else category_spelling(as_text(value, "value"))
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
    labels: Mapping[str, str]
    """Each category's subdomain, by the category's key."""
    notes: list[str] = field(default_factory=list)

    def assign(self, examples: Sequence[Example]) -> list[str | None]:
        values = self.axis.values(examples)
        keys = [self.axis.key(value) for value in values]
        if unseen := sum(key is not None and key not in self.labels for key in keys):
            self.notes.append(f"{unseen:,} test examples have a {self.axis.column} that no training example has.")
        if "NA" in values and not self.axis.keep_na:
            self.notes.append(
                f"Examples whose {self.axis.column} is NA have no value, and count only in 'all'. "
                f"If NA is a name, give {self.axis.name}:keep_na=true."
            )
        return [None if key is None else self.labels.get(key) for key in keys]


def _number(text: str, comma: bool) -> float | None:
    text = text.replace(",", ".") if comma else text
    return float(text) if _NUMBER.fullmatch(text) else None


def _label(value: str) -> str:
    return f"'{value}'" if value in (ALL, MIXED) else value
