"""Writes blocks as LaTeX that needs only booktabs, and compiles with pdflatex whatever the names hold."""

import re
from collections.abc import Sequence

from subbench.reporting.blocks import Block, Number, Table, TableValue, escape_controls
from subbench.reporting.formats.markup import format_table

_REPLACEMENTS = {
    **{character: "\\" + character for character in "&%$#_{}"},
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
_ESCAPES = str.maketrans(_REPLACEMENTS)
# pdflatex's default fonts lack even some Latin letters, such as those with an ogonek, eth and thorn.
_NOT_IN_DEFAULT_FONTS = re.compile("[^ -~±–—‘’“”À-ÏÑ-Ýß-ïñ-ýÿ-ăĆ-ďĒ-ėĚ-ĥĨ-ĭİıĴ-ķĹ-ľŁ-ňŌ-ťŨ-űŴ-žȘ-ț]+")
_CHARACTERS_IN_A_PAPERS_COLUMN = 45
_SHRINK_BOX_TO_LINE = (
    r"\ifdim\wd0>\linewidth\ifdefined\resizebox\sbox0{\resizebox{\linewidth}{!}{\usebox0}}\fi\fi"
    "\n"
    r"\makebox[\linewidth]{\usebox0}"
)
_PACKAGES_COMMENT = r"% Needs \usepackage{booktabs}. With graphicx too, a wide table shrinks to the line."


def as_latex(blocks: Sequence[Block]) -> str:
    """Typeset the tables. The other blocks are for the paper's authors, and become comments."""
    return "\n\n".join([_PACKAGES_COMMENT, *map(_latex_block, blocks)])


def _latex_block(block: Block) -> str:
    if isinstance(block, str):
        return f"% {escape_controls(block)}"
    tabular = _build_tabular(block)
    if _count_characters_across(block) > _CHARACTERS_IN_A_PAPERS_COLUMN:
        tabular = f"\\small\\setlength{{\\tabcolsep}}{{4pt}}\n\\sbox0{{{tabular}}}\n{_SHRINK_BOX_TO_LINE}"
    caption = _escape(_make_caption(block))
    return f"\\begin{{table}}[htbp]\n\\centering\n{tabular}\n\\caption{{{caption}}}\n\\end{{table}}"


def _build_tabular(table: Table) -> str:
    from tabulate import _table_formats  # type: ignore[attr-defined]

    # tabulate's own escaping lets "|" and a leading "[" through.
    raw = _table_formats["latex_raw"]
    style = _table_formats["latex_booktabs"]._replace(headerrow=raw.headerrow, datarow=raw.datarow)
    return format_table(table, style, _latex_value)


def _count_characters_across(table: Table) -> int:
    """Return about how many characters wide the table is, with two for each column's padding."""
    columns = zip(table.header, *table.rows, strict=True)
    widths = [max(map(len, map(str, column))) for column in columns]
    return sum(widths) + 2 * len(widths)


def _make_caption(table: Table) -> str:
    numbers = [value for row in table.rows for value in row if isinstance(value, Number)]
    if any(number.ends for number in numbers):
        return f"{table.title}. ± or brackets give the 95% interval."
    if any(number.margin for number in numbers):
        return f"{table.title}. ± gives the 95% interval."
    return table.title


def _latex_value(value: TableValue) -> str:
    if not isinstance(value, Number):
        return _escape(value)
    text = _escape_numbers(value.text)
    if value.best:
        text = rf"\textbf{{{text}}}"
    if value.interval:
        text += rf"\,{{\scriptsize{_escape_numbers(value.interval)}}}"
    return text


def _escape_numbers(text: str) -> str:
    """Escape the text, and set the hyphen of a negative number as a minus sign."""
    return re.sub(r"(?<![-\d])-(?=\d)", "$-$", _escape(text))


def _escape(text: str) -> str:
    # LaTeX would join two hyphens into a dash. An empty group between them prevents it.
    pieces = re.split("(?<=-)(?=-)", escape_controls(text))
    escaped = "{}".join(piece.translate(_ESCAPES) for piece in pieces)
    return _NOT_IN_DEFAULT_FONTS.sub(_write_for_any_engine, escaped)


def _write_for_any_engine(match: re.Match[str]) -> str:
    """Give XeLaTeX and LuaLaTeX the characters, and give pdflatex their code points."""
    characters = match[0]
    code_points = " ".join(f"U+{ord(character):04X}" for character in characters)
    return rf"\ifdefined\Umathchar {{{characters}}}\else{{({code_points})}}\fi{{}}"
