"""Finds the table in an Excel workbook, and reads its records."""

import warnings
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import IO

from subbench.core.errors import SubbenchError, cause_of
from subbench.data import size_limits
from subbench.data.formats.excel_sheet import BadCell, Row, Sheet
from subbench.data.formats.opening import Record, open_binary
from subbench.data.formats.table_header import ROWS_TO_HEADER, Header, guess_header, is_blank_cell, read_under_header


@dataclass(frozen=True)
class _Table:
    sheet: Sheet
    header_row: int
    names: Row


def read_excel_records(path: Path, sheet_name: str | None, header: Header) -> Iterator[Record]:
    """Yield the records of the sheet with that name, or else of the only sheet that has the header."""
    # openpyxl warns about styles, which make no difference here.
    with open_binary(path) as file, warnings.catch_warnings(action="ignore"):
        try:
            table = _find_table(path, _open_sheets(file, path, sheet_name), header)
            yield from read_under_header(_read_rows(path, table, header), "row", path)
        except (SubbenchError, MemoryError):
            raise
        except Exception as error:  # A damaged workbook can fail anywhere in zip, XML or openpyxl.
            raise SubbenchError(
                f"Can't read {path} ({cause_of(error)}). Save it again as an .xlsx workbook."
            ) from error


def _open_sheets(file: IO[bytes], path: Path, sheet_name: str | None) -> list[Sheet]:
    import openpyxl

    archive = zipfile.ZipFile(file)
    size_limits.check_size(path, sum(part.file_size for part in archive.infolist()))
    book = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
    worksheets = [worksheet for worksheet in book.worksheets if sheet_name in (None, worksheet.title)]
    if not worksheets:
        raise SubbenchError(f"{path} has no sheet '{sheet_name}'. It has: {', '.join(book.sheetnames)}.")
    awaits_calculation = _awaits_calculation(archive)
    return [Sheet(worksheet, awaits_calculation) for worksheet in worksheets]


def _awaits_calculation(archive: zipfile.ZipFile) -> bool:
    """Tell whether the workbook asks to be calculated when it is opened. openpyxl says so of those that don't, too."""
    parts = [name for name in archive.namelist() if name.endswith("workbook.xml")]
    return any(b'fullCalcOnLoad="1"' in archive.read(name) for name in parts)


def _find_table(path: Path, sheets: Sequence[Sheet], header: Header) -> _Table:
    tables: dict[str, _Table] = {}
    other_rows: list[list[str]] = []
    for sheet in sheets:
        for number, row in islice(sheet.read_header_rows(), ROWS_TO_HEADER):
            names = [cell or "" for cell in row]
            if header.fits(names):
                tables[sheet.title] = _Table(sheet, number, row)  # If the header is several rows tall, the last counts.
            elif sheet.title in tables:
                break
            else:
                other_rows.append(names)
    if not tables:
        raise header.missing_error(guess_header(other_rows))
    if len(tables) > 1:
        raise SubbenchError(f"{path} has data in the sheets {', '.join(sorted(tables))}. Give one as FILE:sheet=NAME.")
    (table,) = tables.values()
    return table


def _read_rows(path: Path, table: _Table, header: Header) -> Iterator[Record]:
    """Yield the header and the rows under it, with one value for each name. Several filled cells make a list."""
    named_columns = {column: name for column, name in enumerate(table.names) if name and name.strip()}
    names = list(named_columns.values())
    _check_readable(path, names)
    yield table.header_row, names

    spans = [table.sheet.find_merged_columns(table.header_row, column) for column in named_columns]
    for number, cells_by_name in table.sheet.read_rows_under(table.header_row, spans):
        row: list[str | list[str] | None] = []
        for name, cells in zip(names, cells_by_name, strict=True):
            _check_readable(path, cells)
            if len(cells) > 1:
                cells = [cell for cell in cells if not is_blank_cell(cell)]
            if len(cells) <= 1:
                row.append(cells[0] if cells else None)
            elif header.takes_several_cells(name):
                row.append(cells)
            else:
                raise SubbenchError(
                    f"Can't read row {number:,} of {path}: the name '{name}' is merged over several columns, and "
                    f"{len(cells)} of them are filled. Give each column a name of its own."
                )
        yield number, row


def _check_readable(path: Path, cells: Sequence[str]) -> None:
    for cell in cells:
        if isinstance(cell, BadCell):
            raise SubbenchError(f"Can't read {path}: {cell}")
