"""Numbers and lists as people say them."""

from collections.abc import Iterable, Sequence


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + ("" if number == 1 else "s")


def duration(seconds: float) -> str:
    for unit, length in (("day", 86400), ("hour", 3600), ("minute", 60)):
        if seconds >= 2 * length:
            return counted(round(seconds / length), unit)
    return counted(max(1, round(seconds)), "second")


def listed(items: Iterable[str]) -> str:
    """Each once."""
    *rest, last = list(dict.fromkeys(items)) or [""]
    return f"{', '.join(rest)} and {last}" if rest else last


def amounts(numbers: Sequence[int]) -> str:
    """They rise. Many are given by their range."""
    if len(numbers) > 4:
        return f"{numbers[0]:,} to {numbers[-1]:,}"
    return listed(f"{number:,}" for number in numbers)
