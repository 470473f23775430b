"""Numbers the groups of test examples that `--group-by` asks for."""

from collections.abc import Sequence

from subbench.core.errors import SubbenchError
from subbench.core.example import Example
from subbench.core.sequences import unique
from subbench.core.text import composed
from subbench.data.categories import category_key
from subbench.store.tables import number_values

BUILT_IN_GROUPINGS = ("title", "passage", "example")
"""Every store knows these for each test example, with or without its text."""


def number_groups(field: str, examples: Sequence[Example]) -> list[int | None]:
    """Return a number for each example's value of an extra field, or None where it has no value."""
    categories = [category_key(_read_field(example, composed(field))) for example in examples]
    numbers = number_values(categories)
    return [None if category is None else number for category, number in zip(categories, numbers, strict=True)]


def require_groups(field: str, examples: Sequence[Example]) -> list[int | None]:
    """Do as `number_groups` does, but refuse a field that makes fewer than two groups."""
    numbers = number_groups(field, examples)
    groups = set(numbers) - {None}
    if len(groups) >= 2:
        return numbers
    fields = unique([*BUILT_IN_GROUPINGS, *(name for example in examples for name in example.fields)])
    fault = "they all have the same value of it" if groups else "they have no such field"
    others = ", ".join(name for name in fields if name != field)
    raise SubbenchError(f"Can't group the test examples by '{field}': {fault}. --group-by takes {others}.")


def _read_field(example: Example, field: str) -> object:
    return next((value for name, value in example.fields.items() if composed(str(name)) == field), None)
