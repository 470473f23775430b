"""Writes numbers and lists as people say them."""

from collections.abc import Iterable, Sequence

from subbench.core.sequences import unique

_SECONDS_IN = {"day": 86400, "hour": 3600, "minute": 60}
_MOST_SIZES_LISTED = 4


def plural(number: int, noun: str) -> str:
    """Write a number with its noun, as in "1 cell" and "1,360 cells"."""
    ending = "" if number == 1 else "s"
    return f"{number:,} {noun}{ending}"


def format_duration(seconds: float) -> str:
    """Write a duration in the largest unit of which it has at least two."""
    for unit, unit_seconds in _SECONDS_IN.items():
        if seconds >= 2 * unit_seconds:
            return plural(round(seconds / unit_seconds), unit)
    return plural(max(1, round(seconds)), "second")


def join_words(items: Iterable[str]) -> str:
    """Join the distinct items, as in "a, b and c"."""
    words = unique(items)
    if len(words) < 2:
        return "".join(words)
    return f"{', '.join(words[:-1])} and {words[-1]}"


def format_sizes(numbers: Sequence[int]) -> str:
    """Write rising numbers as a list, or as a range if they are many."""
    if len(numbers) > _MOST_SIZES_LISTED:
        return f"{numbers[0]:,} to {numbers[-1]:,}"
    return join_words(f"{number:,}" for number in numbers)
