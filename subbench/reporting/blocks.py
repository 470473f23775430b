"""Defines what results are made of, in any format: paragraphs, tables and commands."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

_CONTROL_CHARACTER = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")


@dataclass(frozen=True)
class Number:
    """A number in a table. It is shown as `text` and sorted by `value`. Its interval is a `margin` or two `ends`."""

    value: float
    text: str
    margin: str = ""
    best: bool = False
    ends: tuple[str, str] | None = None

    @property
    def interval(self) -> str:
        """The text that follows the number. It is empty if the number has no interval."""
        if self.ends:
            low, high = self.ends
            return f"[{low}, {high}]"
        return f"±{self.margin}" if self.margin else ""

    def __str__(self) -> str:
        return f"{self.text} {self.interval}" if self.interval else self.text


TableValue = str | Number


@dataclass(frozen=True)
class Table:
    """A table whose rows come in `groups`, which a terminal sets apart."""

    title: str
    header: Sequence[str]
    groups: Sequence[Sequence[Sequence[TableValue]]]
    key_columns: int = 1
    """How many of the first columns name a row. A terminal repeats them in each part of a table that is too wide."""
    text_columns: int = 1
    """How many of the first columns hold text. The others hold numbers, and are aligned to the right."""
    wrapping_column: int | None = None
    """The index of the column that may be broken into lines."""

    @property
    def rows(self) -> list[Sequence[TableValue]]:
        return [row for group in self.groups for row in group]


def label_group(labels: Sequence[str], rows: Iterable[Sequence[TableValue]]) -> list[list[TableValue]]:
    """Return a group of a table's rows, with the labels in front of the first row and blanks in front of the others."""
    blanks = [""] * len(labels)
    group: list[list[TableValue]] = []
    for row in rows:
        start = blanks if group else labels
        group.append([*start, *row])
    return group


class Command(str):
    """A line for a shell. It can be broken only between its `parts`."""

    parts: Sequence[str]

    @classmethod
    def of(cls, parts: Sequence[str]) -> Self:
        command = cls(" ".join(parts))
        command.parts = [escape_controls(part) for part in parts]
        return command

    def lines(self, width: int = 76) -> list[str]:
        """Break the command into lines, each but the last of which ends in a backslash."""
        continuation = " \\"
        lines = [self.parts[0]]
        for part in self.parts[1:]:
            if len(f"{lines[-1]} {part}{continuation}") > width:
                lines[-1] += continuation
                lines.append(" ")
            lines[-1] += f" {part}"
        return lines


Block = Table | str
"""A block is a table, a paragraph or a `Command`."""


def escape_controls(text: str) -> str:
    """Return the text on one line, with nothing that a terminal would obey."""
    return _CONTROL_CHARACTER.sub(lambda match: match[0].encode("unicode_escape").decode(), text)
