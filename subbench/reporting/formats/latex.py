"""Blocks as LaTeX. It needs the booktabs package, and compiles with pdflatex whatever the names hold."""

import re
from collections.abc import Sequence

from subbench.reporting.blocks import Block, Number, Table, TableValue, escape_controls
from subbench.reporting.formats.markup import tabulated

_ESCAPES = {character: "\\" + character for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    '"': r'\texttt{"}',
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
    "±": r"$\pm$",
    "–": "--",
}
# What pdflatex's default fonts lack. Ogonek, eth and thorn are among it.
_EXOTIC = re.compile("[^ -~±–—‘’“”À-ÏÑ-Ýß-ïñ-ýÿ-ăĆ-ďĒ-ėĚ-ĥĨ-ĭİıĴ-ķĹ-ľŁ-ňŌ-ťŨ-űŴ-žȘ-ț]+")
_CHARACTERS_IN_A_COLUMN = 45
_FITTED = (
    r"\ifdim\wd0>\linewidth\ifdefined\resizebox\sbox0{\resizebox{\linewidth}{!}{\usebox0}}\fi\fi"
    "\n"
    r"\makebox[\linewidth]{\usebox0}"
)
_NEEDS = r"% Needs \usepackage{booktabs}. With graphicx too, a wide table shrinks to the line."


def as_latex(blocks: Sequence[Block]) -> str:
    """Only the tables are typeset. The rest is for the paper's authors, and becomes comments."""
    return "\n\n".join([_NEEDS, *(_table(block) if isinstance(block, Table) else _comment(block) for block in blocks)])


def _comment(text: str) -> str:
    return f"% {escape_controls(text)}"


def _table(table: Table) -> str:
    from tabulate import _table_formats  # type: ignore[attr-defined]

    # tabulate's own escaping lets "|" and a leading "[" through.
    raw = _table_formats["latex_raw"]
    style = _table_formats["latex_booktabs"]._replace(headerrow=raw.headerrow, datarow=raw.datarow)
    body = tabulated(table, style, _cell)
    columns = zip(table.header, *table.rows, strict=True)
    if sum(max(len(str(cell)) for cell in column) + 2 for column in columns) > _CHARACTERS_IN_A_COLUMN:
        body = f"\\small\\setlength{{\\tabcolsep}}{{4pt}}\n\\sbox0{{{body}}}\n{_FITTED}"
    caption = escaped(_caption(table))
    return f"\\begin{{table}}[htbp]\n\\centering\n{body}\n\\caption{{{caption}}}\n\\end{{table}}"


def _caption(table: Table) -> str:
    numbers = [cell for row in table.rows for cell in row if isinstance(cell, Number)]
    if any(number.ends for number in numbers):
        return f"{table.title}. ± or brackets give the 95% interval."
    if any(number.margin for number in numbers):
        return f"{table.title}. ± gives the 95% interval."
    return table.title


def _cell(cell: TableValue) -> str:
    if not isinstance(cell, Number):
        return escaped(cell)
    text = _with_minus_signs(cell.text)
    interval = rf"\,{{\scriptsize{_with_minus_signs(cell.interval)}}}" if cell.interval else ""
    return (rf"\textbf{{{text}}}" if cell.best else text) + interval


def _with_minus_signs(numbers: str) -> str:
    return re.sub(r"(?<![-\d])-(?=\d)", "$-$", escaped(numbers))


def escaped(text: str) -> str:
    text = "".join(_ESCAPES.get(character, character) for character in re.sub("-(?=-)", "-\0", escape_controls(text)))
    return _EXOTIC.sub(_for_any_engine, text.replace("\0", "{}"))


def _for_any_engine(found: re.Match[str]) -> str:
    """XeLaTeX and LuaLaTeX get the characters, and pdflatex their code points."""
    points = " ".join(f"U+{ord(character):04X}" for character in found[0])
    return rf"\ifdefined\Umathchar {{{found[0]}}}\else{{({points})}}\fi{{}}"
