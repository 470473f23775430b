"""Reads what all tables have: rows under a header, which may have a title above it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from subbench.core.errors import SubbenchError
from subbench.data.formats.opening import Record
from subbench.data.source_options import normalize_name

ROWS_TO_HEADER = 50
"""The header is looked for in this many rows."""
_LONGEST_NAME = 30
_MOST_NAMES_QUOTED = 12


@dataclass(frozen=True)
class Header:
    """Says what a reader looks for in a table's header."""

    fits: Callable[[Sequence[str]], bool]
    """Tells whether a row with these cells is the header."""
    missing_error: Callable[[Sequence[str]], SubbenchError]
    """Makes the error for a table that has no such row, from the row that is most like a header."""
    takes_several_cells: Callable[[str], bool] = lambda name: False
    """Tells whether a name may be merged over several columns of a sheet, whose cells then make a list."""


def describe_columns(names: Sequence[object]) -> str:
    """Return a sentence for an error, which lists a table's columns."""
    quoted_names = [repr(str(name)[:_LONGEST_NAME]) for name in names[:_MOST_NAMES_QUOTED]]
    return f"Its columns: {', '.join(quoted_names) or 'none'}."


def guess_header(rows: Iterable[Sequence[str]]) -> list[str]:
    """Return the row for an error to quote: the widest one whose cells are all as short as names are."""

    def count_names(cells: list[str]) -> int:
        return len(cells) if all(len(cell) <= _LONGEST_NAME for cell in cells) else 0

    filled_rows = [list(filter(None, row)) for row in rows]
    return max(filled_rows, key=count_names, default=[])


def read_under_header(rows: Iterator[Record], unit: str, path: Path) -> Iterator[Record]:
    """Yield each row after the first as a dict, with None for an empty cell.

    A column with no name, such as pandas' index, is left out. So are empty rows, and repeats of the header.
    """
    number, header = next(rows)
    names = {column: name.strip() for column, name in enumerate(header) if name and name.strip()}
    _check_names_differ(names.values(), f"{unit} {number:,} of {path}")
    width = max(names) + 1
    for number, row in rows:
        if row == header or all(map(is_blank_cell, row)):
            continue
        if len(row) < width or not all(map(is_blank_cell, row[width:])):
            raise SubbenchError(
                f"Can't read {unit} {number:,} of {path}: it has {len(row):,} cells, and the header has {width:,}. "
                "A cell that holds the separator or a line break must be in quotes, and each column needs a name."
            )
        yield number, {name: row[column] or None for column, name in names.items()}


def is_blank_cell(cell: Any) -> bool:
    return not cell or (isinstance(cell, str) and cell.isspace())


def _check_names_differ(names: Iterable[str], place: str) -> None:
    earlier_names = set()
    for name in map(normalize_name, names):
        if name in earlier_names:
            raise SubbenchError(f"Can't read {place}: two columns are named '{name}'. Rename one.")
        earlier_names.add(name)
