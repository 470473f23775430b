"""The groups of test examples that `--group-by` asks for."""

import json
from collections.abc import Sequence

from subbench.core.errors import SubbenchError
from subbench.core.example import Example
from subbench.core.text import composed
from subbench.study.columns import numbered

BUILT_IN = ("title", "passage", "example")
"""Every store knows these for each test example, with or without its text."""


def field_groups(field: str, examples: Sequence[Example]) -> list[int | None]:
    """A number for each example's value of an extra field, or None if it has none."""
    texts = [_value(example, composed(field)) for example in examples]
    if len(found := set(texts) - {None}) < 2:
        fields = dict.fromkeys([*BUILT_IN, *(name for example in examples for name in example.fields)])
        fault = "they all have the same value of it" if found else "they have no such field"
        others = ", ".join(name for name in fields if name != field)
        raise SubbenchError(f"Can't group the test examples by '{field}': {fault}. --group-by takes {others}.")
    return [None if text is None else number for text, number in zip(texts, numbered(texts), strict=True)]


def _value(example: Example, field: str) -> str | None:
    value = next((value for name, value in example.fields.items() if composed(str(name)) == field), None)
    return None if value is None else composed(json.dumps(value, sort_keys=True, default=str, ensure_ascii=False))
