"""Numbers and lists as people say them."""

from collections.abc import Iterable, Sequence


def plural(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + ("" if number == 1 else "s")


def format_duration(seconds: float) -> str:
    for unit, length in (("day", 86400), ("hour", 3600), ("minute", 60)):
        if seconds >= 2 * length:
            return plural(round(seconds / length), unit)
    return plural(max(1, round(seconds)), "second")


def join_words(items: Iterable[str]) -> str:
    """Each once."""
    *rest, last = list(dict.fromkeys(items)) or [""]
    return f"{', '.join(rest)} and {last}" if rest else last


def format_sizes(numbers: Sequence[int]) -> str:
    """They rise. Many are given by their range."""
    if len(numbers) > 4:
        return f"{numbers[0]:,} to {numbers[-1]:,}"
    return join_words(f"{number:,}" for number in numbers)
