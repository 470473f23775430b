"""The axis `field:NAME`, which splits examples by a column of the user's own data."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, ClassVar, Literal

from subbench.core.contracts import FittedAxis
from subbench.core.design import ALL, CONTROL
from subbench.core.errors import SubbenchError, did_you_mean
from subbench.core.example import Example
from subbench.core.options import inherit, option
from subbench.core.quantile_axis import QuantileAxis
from subbench.data.categories import category_key, category_spelling
from subbench.data.layouts.values import as_text, is_missing
from subbench.data.source_options import normalize_name

_MOST_CATEGORIES = 1000
_NUMBER = re.compile(r"[-+]?(?:(?:0|[1-9][0-9]*)(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]{1,2})?")  # 007 is a code.
_DECIMAL_COMMA = re.compile(r"[-+]?(?:0,[0-9]+|[0-9]+,(?![0-9]{3}$)[0-9]+)%?")  # 1,234 may be a thousand.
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

    @property
    def phrase(self) -> str:
        return f"whose {self.column} is {{}}"

    def fit(self, examples: Sequence[Example]) -> FittedAxis:
        spellings = self._find_usual_spellings(examples)
        values = set(spellings.values())
        decimal_comma = _has_decimal_commas(values)
        numbers = {value: _parse_number(value, decimal_comma) for value in values}
        asks_for_numbers = self.kind == "number" or self.bins or self.edges or self.ties
        if asks_for_numbers or (self.kind == "auto" and _look_like_measurements(numbers)):
            return self._fit_quantiles(examples, decimal_comma)
        return self._fit_categories(spellings, numbers)

    def read_values(self, examples: Sequence[Example]) -> list[str]:
        """Return each example's value as text, which is empty if it has none."""
        values = [self._read_value(example) for example in examples]
        if examples and not any(map(self.find_category, values)):
            names = sorted({"title", *(name for example in examples for name in example.fields)})
            advice = did_you_mean(self.column, set(names) - {self.column}) or f" Their fields: {', '.join(names)}."
            raise SubbenchError(f"No example of one split has a value for the field '{self.column}'.{advice}")
        return values

    def find_category(self, value: str) -> str | None:
        """Return the key of a value's category, or None if it stands for no value."""
        if self.keep_na and value == "NA":
            return category_key(value.lower())
        return category_key(value)

    def _fit_quantiles(self, examples: Sequence[Example], decimal_comma: bool) -> FittedAxis:
        measure = partial(self._read_number, decimal_comma)
        ties = self.ties or "low"
        axis = QuantileAxis(self.name, measure, unit=self.column, ties=ties, bins=self.bins, edges=self.edges)
        return axis.fit(examples)

    def _fit_categories(self, spellings: Mapping[str, str], numbers: Mapping[str, float | None]) -> FittedAxis:
        if len(numbers) > _MOST_CATEGORIES:
            raise SubbenchError(
                f"The field '{self.column}' has {len(numbers):,} different values, and an axis takes at most "
                f"{_MOST_CATEGORIES:,} categories. Choose another."
            )
        values = sorted(numbers)
        if None not in numbers.values():
            values.sort(key=lambda value: numbers[value] or 0)
        rules = {_name_subdomain(value): f"{self.column} is {value}" for value in values}
        labels = {category: _name_subdomain(spelling) for category, spelling in spellings.items()}
        return Categories(self, rules, labels)

    def _find_usual_spellings(self, examples: Sequence[Example]) -> dict[str, str]:
        """Return each category's most frequent spelling. Sorting settles a tie, so the file's order doesn't count."""
        counts = Counter(self.read_values(examples))
        spellings: dict[str, str] = {}
        for value in sorted(counts, key=lambda value: (-counts[value], value)):
            category = self.find_category(value)
            if category is not None:
                spellings.setdefault(category, value)
        return spellings

    def _read_value(self, example: Example) -> str:
        value = self._look_up(example)
        try:
            return "" if is_missing(value) else category_spelling(as_text(value, "value"))
        except TypeError:
            raise SubbenchError(f"The field '{self.column}' of example '{example.id}' is no text or number.") from None

    def _look_up(self, example: Example) -> Any:
        """Return the field of exactly this name, or else the title or a field whose name is only spelt differently."""
        value = example.fields.get(self.column)
        if value is not None:
            return value
        column = normalize_name(self.column)
        values = {"title": example.title, **example.fields}
        return next((value for name, value in values.items() if normalize_name(name) == column), None)

    def _read_number(self, decimal_comma: bool, example: Example) -> float | None:
        text = self._read_value(example)
        number = _parse_number(text, decimal_comma)
        if number is None and category_key(text) is not None:
            raise SubbenchError(
                f"The field '{self.column}' holds numbers, but example '{example.id}' has {text[:30]!r}. Write it as "
                f"in 1234.5, or leave it empty. For categories, give {self.name}:kind=category."
            )
        return number


@dataclass(frozen=True)
class Categories:
    """A field axis that was fitted with one subdomain for each category."""

    axis: FieldAxis
    rules: Mapping[str, str]
    labels: Mapping[str, str]
    """Each category's subdomain, by the category's key."""
    notes: list[str] = field(default_factory=list)

    def assign(self, examples: Sequence[Example]) -> list[str | None]:
        values = self.axis.read_values(examples)
        categories = [self.axis.find_category(value) for value in values]
        unseen_count = sum(category is not None and category not in self.labels for category in categories)
        if unseen_count:
            self.notes.append(f"{unseen_count:,} test examples have a {self.axis.column} that no training example has.")
        if "NA" in values and not self.axis.keep_na:
            self.notes.append(
                f"Examples whose {self.axis.column} is NA have no value, and count only in 'all'. "
                f"If NA is a name, give {self.axis.name}:keep_na=true."
            )
        return [None if category is None else self.labels.get(category) for category in categories]


def _has_decimal_commas(values: Collection[str]) -> bool:
    return any(map(_DECIMAL_COMMA.fullmatch, values)) and not any("." in value for value in values)


def _parse_number(text: str, decimal_comma: bool) -> float | None:
    digits = text.removesuffix("%")
    if decimal_comma:
        digits = digits.replace(",", ".")
    if not _NUMBER.fullmatch(digits):
        return None
    return float(digits) / 100 if text.endswith("%") else float(digits)


def _look_like_measurements(numbers: Mapping[str, float | None]) -> bool:
    """Tell whether there are over two values, and most are meant as numbers. `numbers` has None for those that fail."""
    number_like = [value for value, number in numbers.items() if number is not None or _NUMBER_LIKE.fullmatch(value)]
    distinct_count = len(numbers) if None in numbers.values() else len(set(numbers.values()))
    return len(number_like) > len(numbers) / 2 and distinct_count > 2


def _name_subdomain(value: str) -> str:
    """Put quotes around a value that would pass for the whole test split or for the control."""
    return f"'{value}'" if value in (ALL, CONTROL.name) else value
