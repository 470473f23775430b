"""Sorts things into groups."""

from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

T = TypeVar("T")
Key = TypeVar("Key", bound=Hashable)


def group_items(items: Iterable[T], key: Callable[[T], Key]) -> dict[Key, list[T]]:
    """Groups and their members keep the order of `items`. Unlike `itertools.groupby`, it needs them in no order."""
    groups: dict[Key, list[T]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups
