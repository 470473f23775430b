"""What all tables share: rows under a header, which may have a title above it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from subbench.core.errors import SubbenchError
from subbench.data.formats.opening import Record
from subbench.data.source_options import name_of

ROWS_TO_HEADER = 50
_LONGEST_NAME = 30


@dataclass(frozen=True)
class Header:
    """What a reader looks for. `missing(names)` is the error for a table whose likeliest header has those."""

    fits: Callable[[Sequence[str]], bool]
    missing: Callable[[Sequence[str]], SubbenchError]


def its_columns(names: Sequence[object]) -> str:
    """A sentence for an error."""
    return f"Its columns: {', '.join(repr(str(name)[:_LONGEST_NAME]) for name in names[:12]) or 'none'}."


def likeliest(rows: Iterable[Sequence[str]]) -> list[str]:
    """The header, for an error to quote: the widest row whose cells are all as short as names are."""
    filled = [list(filter(None, row)) for row in rows]
    return max(filled, key=lambda row: len(row) if all(len(cell) <= _LONGEST_NAME for cell in row) else 0, default=[])


def under_header(rows: Iterator[Record], unit: str, path: Path) -> Iterator[Record]:
    """Each row as a dict, with None for an empty cell. A column with no name, such as pandas' index, is left out."""
    number, header = next(rows)
    named = [(at, name.strip()) for at, name in enumerate(header) if name and name.strip()]
    names = [name_of(name) for _, name in named]
    for name in {name for name in names if names.count(name) > 1}:
        raise SubbenchError(f"Can't read {unit} {number:,} of {path}: two columns are named '{name}'. Rename one.")
    width = named[-1][0] + 1
    for number, row in rows:
        if row == header or not any(cell and not cell.isspace() for cell in row):
            continue
        if unit == "row":  # A sheet leaves out the empty cells at the end.
            row += [None] * (width - len(row))
        elif len(row) < width or any(cell.strip() for cell in row[width:]):
            raise SubbenchError(
                f"Can't read {unit} {number:,} of {path}: it has {len(row):,} cells, and the header has {width:,}. "
                "A cell that holds the separator or a line break must be in quotes, and each column needs a name."
            )
        yield number, {name: row[at] or None for at, name in named}
