"""What results are made of, in any format: paragraphs, tables and commands."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")


@dataclass(frozen=True)
class Number:
    """In a table: its `text`, with the `margin` of its interval or else its `ends`. `value` is what it sorts by."""

    value: float
    text: str
    margin: str = ""
    best: bool = False
    ends: tuple[str, str] | None = None

    @property
    def interval(self) -> str:
        """What is printed after the number. Empty if it has no interval."""
        if self.ends:
            return f"[{self.ends[0]}, {self.ends[1]}]"
        return f"±{self.margin}" if self.margin else ""

    def __str__(self) -> str:
        return f"{self.text} {self.interval}" if self.interval else self.text


TableValue = str | Number


@dataclass(frozen=True)
class Table:
    """Rows come in `groups`. The first `keys` columns name a row; those from `text` on are numbers.

    The column `wraps` holds prose, which a terminal may break into lines.
    """

    title: str
    header: Sequence[str]
    groups: Sequence[Sequence[Sequence[TableValue]]]
    keys: int = 1
    text: int = 1
    wraps: int | None = None

    @property
    def rows(self) -> list[Sequence[TableValue]]:
        return [row for group in self.groups for row in group]


class Command(str):
    """A line for a shell. It can be broken only between its `parts`."""

    parts: Sequence[str]

    @classmethod
    def of(cls, parts: Sequence[str]) -> Self:
        command = cls(" ".join(parts))
        command.parts = [escape_controls(part) for part in parts]
        return command

    def lines(self, width: int = 76) -> list[str]:
        lines = [self.parts[0]]
        for part in self.parts[1:]:
            if len(lines[-1]) + len(part) + 3 > width:
                lines[-1] += " \\"
                lines.append(" ")
            lines[-1] += f" {part}"
        return lines


Block = Table | str
"""A table, a paragraph or a `Command`."""


def escape_controls(text: str) -> str:
    """`text` on one line, with nothing that a terminal would obey."""
    return _CONTROL.sub(lambda found: found[0].encode("unicode_escape").decode(), text)
