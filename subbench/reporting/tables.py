"""Tables and sentences, in every format. Whatever the cells hold stays text."""

import csv
import html
import io
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from textwrap import fill
from typing import Any

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")
_MARKDOWN = re.compile(r"[\\`*\[\]<>|&~$#]|(?<![^\W_])_|_(?![^\W_])")
_LATEX = {character: "\\" + character for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
}
_GUTTER = 2
_NARROWEST_PROSE = 20


@dataclass(frozen=True)
class Table:
    """Rows come in `groups`. The first `keys` columns name a row; those from `text` on are numbers.

    The column `wraps` holds prose, which a terminal may break into lines.
    """

    title: str
    header: Sequence[str]
    groups: Sequence[Sequence[Sequence[str]]]
    keys: int = 1
    text: int = 1
    wraps: int | None = None

    @property
    def rows(self) -> list[Sequence[str]]:
        return [row for group in self.groups for row in group]


Block = Table | str
"""A table or a paragraph."""


def plain(text: str) -> str:
    """`text` on one line, with nothing that a terminal would obey."""
    return _CONTROL.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def for_terminal(blocks: Sequence[Block], width: int, styled: bool) -> str:
    from rich.console import Console
    from rich.text import Text

    console = Console(file=(out := io.StringIO()), width=width, force_terminal=styled, force_jupyter=False)

    def wrapped(text: str, style: str = "") -> Text:
        """A path or a name is never broken, so that it can be copied."""
        return Text(fill(plain(text), width, break_long_words=False, break_on_hyphens=False), style)

    for block in blocks:
        if isinstance(block, str):
            console.print(wrapped(block), soft_wrap=True, end="\n\n")
        else:
            console.print(wrapped(block.title, "bold"), soft_wrap=True)
            for part in _rich_tables(block, width):
                console.print(part, crop=False)
                console.print()
    return "\n".join(line.rstrip() for line in out.getvalue().rstrip().split("\n"))


def _rich_tables(table: Table, width: int) -> Iterator[Any]:
    """A table that is too wide goes on in another, so that no number is cut."""
    from rich import box
    from rich.cells import cell_len
    from rich.table import Table as RichTable
    from rich.text import Text

    widths = [max(cell_len(plain(cell)) for cell in column) for column in zip(table.header, *table.rows, strict=True)]

    def needed(columns: Sequence[int]) -> int:
        return sum(widths[column] + _GUTTER for column in columns) - _GUTTER

    if table.wraps is not None:
        room = width - needed(range(len(widths))) + widths[table.wraps]
        widths[table.wraps] = min(widths[table.wraps], max(room, _NARROWEST_PROSE))
    parts = [list(range(table.keys))]
    for column in range(table.keys, len(widths)):
        if len(parts[-1]) > table.keys and needed([*parts[-1], column]) > width:
            parts.append(list(range(table.keys)))
        parts[-1].append(column)
    for columns in parts:
        part = RichTable(box=box.HORIZONTALS, padding=(0, 1, 0, 0), pad_edge=False, width=needed(columns))
        part.show_edge = False
        for column in columns:
            part.add_column(
                Text(plain(table.header[column])),
                justify="left" if column < table.text else "right",
                width=widths[column],
                overflow="fold",
            )
        for group in table.groups:
            for row in group:
                part.add_row(*(Text(plain(row[column])) for column in columns))
            part.add_section()
        yield part


def as_markdown(blocks: Sequence[Block]) -> str:
    def escaped(text: str) -> str:
        return _MARKDOWN.sub(r"\\\g<0>", plain(text))

    return "\n\n".join(
        escaped(block)
        if isinstance(block, str)
        else f"**{escaped(block.title)}**\n\n{_tabulated(block, 'pipe', escaped)}"
        for block in blocks
    )


def as_latex(blocks: Sequence[Block]) -> str:
    """Needs the booktabs package."""
    from tabulate import _table_formats  # type: ignore[attr-defined]

    def escaped(text: str) -> str:
        return "".join(_LATEX.get(character, character) for character in plain(text))

    # tabulate's own escaping lets "|" and a leading "[" through.
    raw = _table_formats["latex_raw"]
    style = _table_formats["latex_booktabs"]._replace(headerrow=raw.headerrow, datarow=raw.datarow)
    return "\n\n".join(
        escaped(block)
        if isinstance(block, str)
        else f"\\begin{{table}}[ht]\n\\centering\n{_tabulated(block, style, escaped)}\n"
        f"\\caption{{{escaped(block.title)}}}\n\\end{{table}}"
        for block in blocks
    )


def as_html(blocks: Sequence[Block]) -> str:
    def escaped(text: str) -> str:
        return html.escape(plain(text))

    return "\n".join(
        f"<p>{escaped(block)}</p>"
        if isinstance(block, str)
        else f"<p><b>{escaped(block.title)}</b></p>\n{_tabulated(block, 'unsafehtml', escaped)}"
        for block in blocks
    )


def _tabulated(table: Table, style: Any, escaped: Any) -> str:
    from tabulate import tabulate

    sides = ["left" if column < table.text else "right" for column in range(len(table.header))]
    rows = [[escaped(cell) for cell in row] for row in table.rows]
    header = [escaped(cell) for cell in table.header]
    return str(tabulate(rows, header, style, disable_numparse=True, colalign=sides if rows else None))


def as_csv(columns: Sequence[str], rows: Sequence[Mapping[str, Any]]) -> str:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    writer = csv.writer(out := io.StringIO(), lineterminator="\n")
    for values in (columns, *([row[column] for column in columns] for row in rows)):
        writer.writerow(re.sub(r"^(?=\s*[-=+@])", "'", plain(v)) if isinstance(v, str) else v for v in values)
    return out.getvalue().removesuffix("\n")
