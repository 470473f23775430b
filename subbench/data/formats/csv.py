"""Reads the records of CSV and TSV files."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import IO, Any

from subbench.core.errors import SubbenchError
from subbench.data import size_limits
from subbench.data.formats.opening import Record, open_text
from subbench.data.formats.table_header import ROWS_TO_HEADER, Header, guess_header, read_under_header

_SEPARATORS = ",;\t|"
_CELL_WITH_DOUBLED_QUOTES = re.compile(r'"[^"]*+(?:""[^"]*+)+"')


@dataclass(frozen=True)
class _Table:
    """The table in an open file, and how it is written."""

    file: IO[str]
    path: Path
    lines_above: int
    separator: str
    has_space_after_separator: bool
    has_quoting: bool = True

    def start_reading(self) -> Any:
        """Return a `csv.reader` whose first row is the header."""
        self.file.seek(0)
        return csv.reader(
            islice(_read_lines(self.file, self.path), self.lines_above, None),
            delimiter=self.separator,
            strict=True,
            quoting=csv.QUOTE_MINIMAL if self.has_quoting else csv.QUOTE_NONE,
            skipinitialspace=self.has_space_after_separator,
        )


def read_csv_records(path: Path, encoding: str | None, header: Header) -> Iterator[Record]:
    """Yield the records under the header, each with the number of the line that it starts in."""
    usual_limit = csv.field_size_limit(size_limits.CONTEXT)
    try:
        with open_text(path, encoding) as file:
            table = _find_table(file, path, header)
            # TSV is written both with CSV's quoting and with none.
            if table.separator == "\t" and _has_bare_quotes(table) and not _needs_quoting(table):
                table = replace(table, has_quoting=False)
            yield from read_under_header(_read_rows(table), "line", path)
    finally:
        csv.field_size_limit(usual_limit)


def _find_table(file: IO[str], path: Path, header: Header) -> _Table:
    """Find the first line, and the separator, that give the header. `csv.Sniffer` is misled by a title above it."""
    other_rows = []
    for lines_above, line in enumerate(islice(_read_lines(file, path), ROWS_TO_HEADER)):
        for separator in _SEPARATORS:
            names = _split_line(line, separator)
            if header.fits(names):
                return _Table(file, path, lines_above, separator, has_space_after_separator=f"{separator} " in line)
            other_rows.append(names)
    raise header.missing_error(guess_header(other_rows))


def _read_lines(file: IO[str], path: Path) -> Iterator[str]:
    """Yield a file's lines, and refuse an endless one before it fills memory."""
    longest = 4 * size_limits.CONTEXT
    while line := file.readline(longest):
        if len(line) == longest:
            raise SubbenchError(f"{path} has a line far past the limit for a cell, {size_limits.CONTEXT:,} characters.")
        yield line


def _split_line(line: str, separator: str) -> list[str]:
    reader = csv.reader(io.StringIO(line.rstrip("\r\n")), delimiter=separator, skipinitialspace=True)
    try:
        return next(reader, [])
    except csv.Error:
        return []


def _has_bare_quotes(table: _Table) -> bool:
    """Tell whether, read with quoting, text follows a closing quote or a cell swallows whole rows."""
    rows = table.start_reading()
    try:
        tabs_in_a_row = len(next(rows)) - 1
        for row in rows:
            if any("\n" in cell and cell.count("\t") >= tabs_in_a_row for cell in row):
                return True
    except csv.Error as error:
        return "expected after" in str(error)
    return False


def _needs_quoting(table: _Table) -> bool:
    """Tell whether, read without quoting, the header has quotes, a line is no whole row, or quotes are doubled."""
    rows = replace(table, has_quoting=False).start_reading()
    try:
        names = next(rows)
        if any('"' in name for name in names):
            return True
        for row in rows:
            is_broken = len(row) != len(names) and any(row)
            if is_broken or any(map(_CELL_WITH_DOUBLED_QUOTES.fullmatch, row)):
                return True
    except csv.Error:
        return True
    return False


def _read_rows(table: _Table) -> Iterator[Record]:
    reader = table.start_reading()
    line_number = table.lines_above + 1
    try:
        for row in reader:
            yield line_number, row
            line_number = table.lines_above + reader.line_num + 1
    except csv.Error as error:
        cause = "a quote there is not closed, or is not doubled inside a quoted cell"
        if "field limit" in str(error):
            cause = (
                f"a cell has over {size_limits.CONTEXT:,} characters, which is the limit, or its quote is not closed"
            )
        raise SubbenchError(f"Can't read line {line_number:,} of {table.path}: {cause}.") from error
