"""The groups of test examples that `--group-by` asks for."""

from collections.abc import Sequence

from subbench.core.errors import SubbenchError
from subbench.core.example import Example
from subbench.core.text import composed
from subbench.data.categories import category_key
from subbench.store.schema import number_values

BUILT_IN_GROUPINGS = ("title", "passage", "example")
"""Every store knows these for each test example, with or without its text."""


def field_groups(field: str, examples: Sequence[Example]) -> list[int | None]:
    """`group_numbers`, of a field that makes at least two groups."""
    numbers = group_numbers(field, examples)
    if len(groups := set(numbers) - {None}) < 2:
        fields = dict.fromkeys([*BUILT_IN_GROUPINGS, *(name for example in examples for name in example.fields)])
        fault = "they all have the same value of it" if groups else "they have no such field"
        others = ", ".join(name for name in fields if name != field)
        raise SubbenchError(f"Can't group the test examples by '{field}': {fault}. --group-by takes {others}.")
    return numbers


def group_numbers(field: str, examples: Sequence[Example]) -> list[int | None]:
    """A number for each example's value of an extra field, or None if it has none."""
    keys = [category_key(_value(example, composed(field))) for example in examples]
    return [None if key is None else number for key, number in zip(keys, number_values(keys), strict=True)]


def _value(example: Example, field: str) -> object:
    return next((value for name, value in example.fields.items() if composed(str(name)) == field), None)
