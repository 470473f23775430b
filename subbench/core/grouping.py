"""Sorts things into groups."""

from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

T = TypeVar("T")
Key = TypeVar("Key", bound=Hashable)


def group_items(items: Iterable[T], key: Callable[[T], Key]) -> dict[Key, list[T]]:
    """Group the items by their keys, keeping their order. Unlike with `itertools.groupby`, they needn't be sorted."""
    groups: dict[Key, list[T]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups
