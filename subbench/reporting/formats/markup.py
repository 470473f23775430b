"""Writes blocks as Markdown or HTML, and rows as CSV. Whatever they hold stays text."""

import csv
import html
import io
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from subbench.reporting.blocks import Block, Command, Number, Table, TableValue, escape_controls

# An underscore between two letters or digits means nothing to Markdown, so names such as answer_length stay readable.
_MARKDOWN_SYNTAX = re.compile(r"[\\`*\[\]<>|&~$#]|(?<![^\W_])_|_(?![^\W_])")
_START_OF_FORMULA = re.compile(r"\s*[-=+@]")


def as_markdown(blocks: Sequence[Block]) -> str:
    return "\n\n".join(map(_markdown_block, blocks))


def _markdown_block(block: Block) -> str:
    if isinstance(block, Command):
        return "\n".join(f"    {line}" for line in block.lines())
    if isinstance(block, str):
        return _markdown_value(block)
    return f"**{_markdown_value(block.title)}**\n\n{format_table(block, 'pipe', _markdown_value)}"


def _markdown_value(value: TableValue) -> str:
    if not isinstance(value, Number):
        return _MARKDOWN_SYNTAX.sub(r"\\\g<0>", escape_controls(value))
    if value.best:
        return str(value).replace(value.text, f"**{value.text}**", 1)
    return str(value)


def as_html(blocks: Sequence[Block]) -> str:
    """Return the blocks as HTML for a notebook."""
    body = "\n".join(map(_html_block, blocks))
    # Without these classes, a notebook would set what lies between two dollar signs as mathematics.
    return f'<div class="tex2jax_ignore mathjax_ignore">\n{body}\n</div>'


def _html_block(block: Block) -> str:
    if isinstance(block, Command):
        return f"<pre>{_html_value(block)}</pre>"
    if isinstance(block, str):
        return f"<p>{_html_value(block)}</p>"
    return f"<p><b>{_html_value(block.title)}</b></p>\n{format_table(block, 'unsafehtml', _html_value)}"


def _html_value(value: TableValue) -> str:
    text = html.escape(escape_controls(str(value)))
    return f"<b>{text}</b>" if isinstance(value, Number) and value.best else text


def format_table(table: Table, style: Any, format_value: Callable[[TableValue], str]) -> str:
    """Write the table in one of tabulate's styles. All the escaping is left to `format_value`."""
    from tabulate import tabulate

    alignments = ["left" if column < table.text_columns else "right" for column in range(len(table.header))]
    header = list(map(format_value, table.header))
    rows = [list(map(format_value, row)) for row in table.rows]
    return str(tabulate(rows, header, style, disable_numparse=True, colalign=alignments if rows else None))


def as_csv(columns: Sequence[str], rows: Sequence[Mapping[str, Any]]) -> str:
    output = io.StringIO()
    writer = csv.writer(output, lineterminator="\n")
    writer.writerow(map(_csv_value, columns))
    for row in rows:
        writer.writerow(_csv_value(row[column]) for column in columns)
    return output.getvalue().removesuffix("\n")


def _csv_value(value: Any) -> Any:
    """Put an apostrophe in front of text that a spreadsheet would run as a formula."""
    if not isinstance(value, str):
        return value
    text = escape_controls(value)
    return f"'{text}" if _START_OF_FORMULA.match(text) else text
