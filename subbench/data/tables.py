"""CSV, TSV and Excel: rows under a header, which may have a title above it."""

import csv
import io
import re
import warnings
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import IO, Any

from subbench.core.errors import SubbenchError, cause
from subbench.data import limits
from subbench.data.cells import Retyped, as_text
from subbench.data.files import Record, not_text, opened, opened_text
from subbench.data.options import name_of

_SEPARATORS = ",;\t|"
_DOUBLED = re.compile(r'"[^"]*+(?:""[^"]*+)+"')
_ROWS_TO_HEADER = 50
_LONGEST_NAME = 30
_EXCEL_ROWS = 1 << 20


@dataclass(frozen=True)
class Header:
    """What a reader looks for. `missing(names)` is the error for a table whose likeliest header has those."""

    fits: Callable[[Sequence[str]], bool]
    missing: Callable[[Sequence[str]], SubbenchError]


def delimited_records(path: Path, encoding: str | None, header: Header) -> Iterator[Record]:
    """The separator is the one that gives the header."""
    usual = csv.field_size_limit(limits.CONTEXT)
    try:
        with opened_text(path, encoding) as file:
            top = list(islice(_lines(file, path), _ROWS_TO_HEADER))
            if "\0" in "".join(top[:1]):
                raise not_text(path, encoding)
            tried = [(n, mark, _cells(line, mark)) for n, line in enumerate(top) for mark in _SEPARATORS]
            found = next((one for one in tried if header.fits(one[2])), None)
            if found is None:
                raise header.missing(_likeliest(names for _, _, names in tried))
            above, mark, _ = found

            def rows(quoting: Any) -> Any:
                file.seek(0)
                lines, padded = islice(_lines(file, path), above, None), f"{mark} " in top[above]
                return csv.reader(lines, delimiter=mark, strict=True, quoting=quoting, skipinitialspace=padded)

            plain = mark == "\t" and _has_bare_quotes(rows(csv.QUOTE_MINIMAL)) and not _is_quoted(rows(csv.QUOTE_NONE))
            numbered = _numbered(rows(csv.QUOTE_NONE if plain else csv.QUOTE_MINIMAL), above, path)
            yield from _under_header(numbered, "line", path)
    finally:
        csv.field_size_limit(usual)


def excel_records(path: Path, sheet: str | None, header: Header) -> Iterator[Record]:
    import openpyxl

    with opened(path) as file, warnings.catch_warnings(action="ignore"):  # About styles, which we don't read.
        try:
            limits.check_size(path, sum(part.file_size for part in zipfile.ZipFile(file).infolist()))
            book = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
            sheets = [one for one in book.worksheets if sheet in (None, one.title)]
            if not sheets:
                raise SubbenchError(f"{path} has no sheet '{sheet}'. It has: {', '.join(book.sheetnames)}.")
            tops = [
                (one, n, [cell or "" for cell in row])
                for one in sheets
                for n, row in islice(_sheet_rows(one), _ROWS_TO_HEADER)
            ]
            found = {one.title: (one, number) for one, number, names in reversed(tops) if header.fits(names)}
            if not found:
                raise header.missing(_likeliest(names for _, _, names in tops))
            if len(found) > 1:
                raise SubbenchError(
                    f"{path} has data in the sheets {', '.join(sorted(found))}. Give one as FILE:sheet=NAME."
                )
            ((chosen, number),) = found.values()
            yield from _under_header(islice(_sheet_rows(chosen), number - 1, None), "row", path)
        except (SubbenchError, MemoryError):
            raise
        except Exception as error:  # A damaged workbook can fail anywhere in zip, XML or openpyxl.
            raise SubbenchError(f"Can't read {path} ({cause(error)}). Save it again as an .xlsx workbook.") from error


def _likeliest(rows: Iterable[Sequence[str]]) -> list[str]:
    """The header, for an error to quote: the widest row whose cells are all as short as names are."""
    filled = [list(filter(None, row)) for row in rows]
    return max(filled, key=lambda row: len(row) * all(len(cell) <= _LONGEST_NAME for cell in row), default=[])


def _lines(file: IO[str], path: Path) -> Iterator[str]:
    longest = 4 * limits.CONTEXT
    while line := file.readline(longest):
        if len(line) == longest:
            raise SubbenchError(f"{path} has a line far past the limit for a cell, {limits.CONTEXT:,} characters.")
        yield line


def _cells(line: str, separator: str) -> list[str]:
    try:
        return next(csv.reader(io.StringIO(line.rstrip("\r\n")), delimiter=separator, skipinitialspace=True), [])
    except csv.Error:
        return []


def _has_bare_quotes(rows: Iterator[list[str]]) -> bool:
    """TSV is written both with CSV's quoting and with none.

    Text after a closing quote suggests that it is none, and so does a cell that has swallowed whole rows.
    """
    try:
        tabs = len(next(rows)) - 1
        return any("\n" in cell and cell.count("\t") >= tabs for row in rows for cell in row)
    except csv.Error as error:
        return "expected after" in str(error)


def _is_quoted(rows: Iterator[list[str]]) -> bool:
    """Whether a line is no whole row, the header is in quotes, or a cell has its quotes doubled."""
    try:
        header = next(rows)
        return '"' in "".join(header) or any(
            (len(row) != len(header) and any(row)) or any(map(_DOUBLED.fullmatch, row)) for row in rows
        )
    except csv.Error:
        return True


def _numbered(reader: Any, above: int, path: Path) -> Iterator[Record]:
    number = above + 1
    try:
        for row in reader:
            yield number, row
            number = above + reader.line_num + 1
    except csv.Error as error:
        fault = "a quote there is not closed, or is not doubled inside a quoted cell"
        if "field limit" in str(error):
            fault = f"a cell has over {limits.CONTEXT:,} characters, which is the limit, or its quote is not closed"
        raise SubbenchError(f"Can't read line {number:,} of {path}: {fault}.") from error


def _sheet_rows(sheet: Any) -> Iterator[Record]:
    from openpyxl.utils.escape import unescape

    def text(cell: Any) -> str | None:
        if cell.value is None or isinstance(cell.value, str):
            return cell.value and str(unescape(cell.value))
        return Retyped(as_text(cell.value, "cell"))

    sheet.reset_dimensions()  # Some programs state too few rows.
    for number, row in enumerate(sheet.iter_rows(), 1):
        if number > _EXCEL_ROWS:
            raise ValueError("it has more rows than Excel allows")
        yield number, list(map(text, row))


def _under_header(rows: Iterator[Record], unit: str, path: Path) -> Iterator[Record]:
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
