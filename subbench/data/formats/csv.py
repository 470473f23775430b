"""CSV and TSV."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import IO, Any

from subbench.core.errors import SubbenchError
from subbench.data import size_limits
from subbench.data.formats.header import ROWS_TO_HEADER, Header, guess_header, read_under_header
from subbench.data.formats.opening import Record, not_text, open_text

_SEPARATORS = ",;\t|"
_DOUBLED = re.compile(r'"[^"]*+(?:""[^"]*+)+"')


def delimited_records(path: Path, encoding: str | None, header: Header) -> Iterator[Record]:
    """The separator is the one that gives the header."""
    usual = csv.field_size_limit(size_limits.CONTEXT)
    try:
        with open_text(path, encoding) as file:
            top = list(islice(_lines(file, path), ROWS_TO_HEADER))
            if "\0" in "".join(top[:1]):
                raise not_text(path, encoding)
            tried = [(n, mark, _cells(line, mark)) for n, line in enumerate(top) for mark in _SEPARATORS]
            found = next((one for one in tried if header.fits(one[2])), None)
            if found is None:
                raise header.missing_error(guess_header(names for _, _, names in tried))
            above, mark, _ = found

            def rows(quoting: Any) -> Any:
                file.seek(0)
                lines, padded = islice(_lines(file, path), above, None), f"{mark} " in top[above]
                return csv.reader(lines, delimiter=mark, strict=True, quoting=quoting, skipinitialspace=padded)

            plain = mark == "\t" and _has_bare_quotes(rows(csv.QUOTE_MINIMAL)) and not _is_quoted(rows(csv.QUOTE_NONE))
            numbered = _numbered(rows(csv.QUOTE_NONE if plain else csv.QUOTE_MINIMAL), above, path)
            yield from read_under_header(numbered, "line", path)
    finally:
        csv.field_size_limit(usual)


def _lines(file: IO[str], path: Path) -> Iterator[str]:
    longest = 4 * size_limits.CONTEXT
    while line := file.readline(longest):
        if len(line) == longest:
            raise SubbenchError(f"{path} has a line far past the limit for a cell, {size_limits.CONTEXT:,} characters.")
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
            fault = (
                f"a cell has over {size_limits.CONTEXT:,} characters, which is the limit, or its quote is not closed"
            )
        raise SubbenchError(f"Can't read line {number:,} of {path}: {fault}.") from error
