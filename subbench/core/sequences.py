"""Small operations on sequences."""

from collections.abc import Hashable, Iterable
from typing import Any, TypeVar

Item = TypeVar("Item", bound=Hashable)


def as_tuple(value: Any) -> tuple[Any, ...]:
    """Return the items of a list or a tuple. Any other value is the only item."""
    return tuple(value) if isinstance(value, list | tuple) else (value,)


def unique(items: Iterable[Item]) -> list[Item]:
    """Return each item once, in the order of their first appearances."""
    return list(dict.fromkeys(items))
