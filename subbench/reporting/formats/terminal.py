"""Blocks as text for a terminal."""

import io
import re
from collections.abc import Iterator, Sequence
from textwrap import fill
from typing import Any

from subbench.reporting.blocks import Block, Command, Number, Table, TableValue, escape_controls

_GUTTER = 2
_NARROWEST_PROSE = 18


def for_terminal(blocks: Sequence[Block], width: int, styled: bool) -> str:
    from rich.console import Console
    from rich.text import Text

    console = Console(file=(out := io.StringIO()), width=width, force_terminal=styled, force_jupyter=False)

    def wrapped(text: str, style: str = "") -> Text:
        """A path or a name is never broken, so that it can be copied."""
        return Text(fill(escape_controls(text), width, break_long_words=False, break_on_hyphens=False), style)

    for block in blocks:
        if isinstance(block, Command):
            console.print(Text("\n".join(f"  {line}" for line in block.lines(width - 2))), soft_wrap=True, end="\n\n")
        elif isinstance(block, str):
            console.print(wrapped(block), soft_wrap=True, end="\n\n")
        else:
            console.print(wrapped(block.title, "bold"), soft_wrap=True)
            for part in _rich_tables(block, width):
                console.print(part, crop=False)
                console.print()
    return "\n".join(line.rstrip() for line in out.getvalue().rstrip().split("\n"))


def _rich_tables(table: Table, width: int) -> Iterator[Any]:
    """If it is too wide, intervals go under their numbers, and then it goes on in another. No number is cut."""
    from rich import box
    from rich.cells import cell_len
    from rich.table import Table as RichTable

    def needed(columns: Sequence[int]) -> int:
        return sum(widths[column] + _GUTTER for column in columns) - _GUTTER

    everything = range(len(table.header))
    for breaks in (0, 1, 2):
        groups = [[[_text(cell, breaks) for cell in row] for row in group] for group in [[table.header], *table.groups]]
        texts = zip(*(row for group in groups for row in group), strict=True)
        widths = [max(cell_len(line) for cell in column for line in cell.plain.split("\n")) for column in texts]
        if needed(everything) <= width:
            break
    if table.wraps is not None:
        room = width - needed(everything) + widths[table.wraps]
        widths[table.wraps] = min(widths[table.wraps], max(room, _NARROWEST_PROSE))
    parts = [list(range(table.keys))]
    for column in everything[table.keys :]:
        if len(parts[-1]) > table.keys and needed([*parts[-1], column]) > width:
            parts.append(list(range(table.keys)))
        parts[-1].append(column)
    for columns in parts:
        # A name that would push even one number off the line is folded.
        shown, longest = list(widths), max(columns, key=widths.__getitem__)
        shown[longest] = max(widths[longest] - max(needed(columns) - width, 0), min(widths[longest], _NARROWEST_PROSE))
        total = needed(columns) - widths[longest] + shown[longest]
        part = RichTable(box=box.HORIZONTALS, padding=(0, 1, 0, 0), pad_edge=False, show_edge=False, width=total)
        for column in columns:
            side: Any = "left" if column < table.text else "right"
            part.add_column(groups[0][0][column], justify=side, width=shown[column], overflow="fold")
        for group in groups[1:]:
            for row in group:
                part.add_row(*(_folded(row[column], shown[column]) for column in columns))
            part.add_section()
        yield part


def _folded(text: Any, width: int) -> Any:
    """A name that is too long for its column breaks after a mark such as "/", not within a word."""
    from rich.cells import cell_len

    if " " in text.plain or "\n" in text.plain or text.cell_len <= width:
        return text
    lines = [""]
    for piece in re.split(r"(?<=[/:,_-])", text.plain):
        if lines[-1] and cell_len(lines[-1] + piece) > width:
            lines.append("")
        lines[-1] += piece
    return type(text)("\n".join(lines))


def _text(cell: TableValue, breaks: int) -> Any:
    """One break puts an interval under its number. A second puts the high end under the low one."""
    from rich.text import Text

    if not isinstance(cell, Number):
        return Text(escape_controls(cell))
    interval = f" {cell.interval}".replace(" ", "\n", breaks) if cell.interval else ""
    return Text.assemble((cell.text, "bold" if cell.best else ""), (interval, "dim"))
