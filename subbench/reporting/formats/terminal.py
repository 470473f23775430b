"""Writes blocks as text that fits the width of a terminal."""

import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from textwrap import fill
from typing import TYPE_CHECKING

from subbench.reporting.blocks import Block, Command, Number, Table, TableValue, escape_controls

if TYPE_CHECKING:
    from rich.table import Table as RichTable
    from rich.text import Text

_GUTTER = 2
_NARROWEST_TEXT_COLUMN = 18
_COMMAND_INDENT = "  "


@dataclass(frozen=True)
class _Layout:
    """A table's values as styled text, with the width of each column."""

    header: Sequence["Text"]
    groups: Sequence[Sequence[Sequence["Text"]]]
    widths: list[int]


def as_terminal_text(blocks: Sequence[Block], width: int, styled: bool) -> str:
    """Return the blocks as text. If it is `styled`, it has the escape codes for bold and dim."""
    from rich.console import Console
    from rich.text import Text

    output = io.StringIO()
    console = Console(file=output, width=width, force_terminal=styled, force_jupyter=False)
    for block in blocks:
        if isinstance(block, Command):
            lines = [_COMMAND_INDENT + line for line in block.lines(width - len(_COMMAND_INDENT))]
            console.print(Text("\n".join(lines)), soft_wrap=True, end="\n\n")
        elif isinstance(block, str):
            console.print(Text(_wrap_paragraph(block, width)), soft_wrap=True, end="\n\n")
        else:
            console.print(Text(_wrap_paragraph(block.title, width), "bold"), soft_wrap=True)
            for part in _fit_table(block, width):
                console.print(part, crop=False)
                console.print()
    return "\n".join(line.rstrip() for line in output.getvalue().rstrip().split("\n"))


def _wrap_paragraph(text: str, width: int) -> str:
    """Break the text into lines. A path or a name is never broken, so that it can be copied."""
    return fill(escape_controls(text), width, break_long_words=False, break_on_hyphens=False)


def _fit_table(table: Table, width: int) -> Iterator["RichTable"]:
    """Yield the table, in several parts if it is too wide. No number is ever cut.

    Before the table is split, its intervals go under their numbers, and then its prose is broken into lines.
    """
    for interval_breaks in (0, 1, 2):
        layout = _lay_out(table, interval_breaks)
        if _total_width(layout.widths) <= width:
            break
    if table.wrapping_column is not None:
        layout.widths[table.wrapping_column] = _narrow_column(layout.widths, table.wrapping_column, width)
    for columns in _split_columns(layout.widths, table.key_columns, width):
        yield _build_part(table, layout, columns, width)


def _lay_out(table: Table, interval_breaks: int) -> _Layout:
    from rich.cells import cell_len

    def style_row(row: Sequence[TableValue]) -> list["Text"]:
        return [_style_value(value, interval_breaks) for value in row]

    def measure(text: "Text") -> int:
        return max(map(cell_len, text.plain.split("\n")))

    header = style_row(table.header)
    groups = [list(map(style_row, group)) for group in table.groups]
    rows = [row for group in groups for row in group]
    widths = [max(map(measure, column)) for column in zip(header, *rows, strict=True)]
    return _Layout(header, groups, widths)


def _style_value(value: TableValue, interval_breaks: int) -> "Text":
    """Style a value. One break puts an interval under its number, and a second puts its high end under the low one."""
    from rich.text import Text

    if not isinstance(value, Number):
        return Text(escape_controls(value))
    interval = f" {value.interval}".replace(" ", "\n", interval_breaks) if value.interval else ""
    return Text.assemble((value.text, "bold" if value.best else ""), (interval, "dim"))


def _total_width(widths: Sequence[int]) -> int:
    return sum(widths) + _GUTTER * (len(widths) - 1)


def _narrow_column(widths: Sequence[int], column: int, width: int) -> int:
    """Return the width of this column at which all the columns fit, or come as close as leaves it readable."""
    excess = _total_width(widths) - width
    return min(widths[column], max(widths[column] - excess, _NARROWEST_TEXT_COLUMN))


def _split_columns(widths: Sequence[int], key_count: int, width: int) -> list[list[int]]:
    """Deal the columns out to parts that fit the width. Each starts with the key columns, and has at least one more."""
    key_columns = list(range(key_count))
    parts = [[*key_columns]]
    for column in range(key_count, len(widths)):
        fits = _total_width([widths[index] for index in (*parts[-1], column)]) <= width
        if not fits and parts[-1] != key_columns:
            parts.append([*key_columns])
        parts[-1].append(column)
    return parts


def _build_part(table: Table, layout: _Layout, columns: Sequence[int], width: int) -> "RichTable":
    from rich import box
    from rich.table import Table as RichTable

    # A name that would push even one number off the line is folded.
    widths = [layout.widths[column] for column in columns]
    widest = widths.index(max(widths))
    widths[widest] = _narrow_column(widths, widest, width)
    width_by_column = dict(zip(columns, widths, strict=True))

    part = RichTable(
        box=box.HORIZONTALS, padding=(0, 1, 0, 0), pad_edge=False, show_edge=False, width=_total_width(widths)
    )
    for column in columns:
        part.add_column(
            layout.header[column],
            justify="left" if column < table.text_columns else "right",
            width=width_by_column[column],
            overflow="fold",
        )
    for group in layout.groups:
        for row in group:
            part.add_row(*(_fold_name(row[column], width_by_column[column]) for column in columns))
        part.add_section()
    return part


def _fold_name(text: "Text", width: int) -> "Text":
    """Break a name that is too long for its column after a mark such as "/", and not within a word."""
    from rich.cells import cell_len
    from rich.text import Text

    if " " in text.plain or "\n" in text.plain or text.cell_len <= width:
        return text
    lines = [""]
    for piece in re.split(r"(?<=[/:,_-])", text.plain):
        if lines[-1] and cell_len(lines[-1] + piece) > width:
            lines.append("")
        lines[-1] += piece
    return Text("\n".join(lines))
