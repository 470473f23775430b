"""Blocks as Markdown and HTML, and rows as CSV. Whatever they hold stays text."""

import csv
import html
import io
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from subbench.reporting.blocks import Block, Command, Number, Table, TableValue, escape_controls

_MARKDOWN = re.compile(r"[\\`*\[\]<>|&~$#]|(?<![^\W_])_|_(?![^\W_])")


def as_markdown(blocks: Sequence[Block]) -> str:
    def escaped(cell: TableValue) -> str:
        if isinstance(cell, Number):
            return str(cell).replace(cell.text, f"**{cell.text}**", 1) if cell.best else str(cell)
        return _MARKDOWN.sub(r"\\\g<0>", escape_controls(cell))

    def written(block: Block) -> str:
        if isinstance(block, Command):
            return "\n".join(f"    {line}" for line in block.lines())
        if isinstance(block, str):
            return escaped(block)
        return f"**{escaped(block.title)}**\n\n{tabulated(block, 'pipe', escaped)}"

    return "\n\n".join(map(written, blocks))


def as_html(blocks: Sequence[Block]) -> str:
    def escaped(cell: TableValue) -> str:
        text = html.escape(escape_controls(str(cell)))
        return f"<b>{text}</b>" if isinstance(cell, Number) and cell.best else text

    def written(block: Block) -> str:
        if isinstance(block, str):
            return f"<pre>{escaped(block)}</pre>" if isinstance(block, Command) else f"<p>{escaped(block)}</p>"
        return f"<p><b>{escaped(block.title)}</b></p>\n{tabulated(block, 'unsafehtml', escaped)}"

    # Without these classes, a notebook would set what lies between two dollar signs as mathematics.
    return '<div class="tex2jax_ignore mathjax_ignore">\n' + "\n".join(map(written, blocks)) + "\n</div>"


def tabulated(table: Table, style: Any, escaped: Callable[[TableValue], str]) -> str:
    from tabulate import tabulate

    sides = ["left" if column < table.text else "right" for column in range(len(table.header))]
    rows = [[escaped(cell) for cell in row] for row in table.rows]
    header = [escaped(cell) for cell in table.header]
    return str(tabulate(rows, header, style, disable_numparse=True, colalign=sides if rows else None))


def as_csv(columns: Sequence[str], rows: Sequence[Mapping[str, Any]]) -> str:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    writer = csv.writer(out := io.StringIO(), lineterminator="\n")
    for values in (columns, *([row[column] for column in columns] for row in rows)):
        writer.writerow(re.sub(r"^(?=\s*[-=+@])", "'", escape_controls(v)) if isinstance(v, str) else v for v in values)
    return out.getvalue().removesuffix("\n")
