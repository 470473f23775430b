"""Excel workbooks."""

import warnings
import zipfile
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

from subbench.core.errors import SubbenchError, cause_of
from subbench.data import size_limits
from subbench.data.formats.excel_sheet import BadCell, Row, Sheet
from subbench.data.formats.header import ROWS_TO_HEADER, Header, likeliest, under_header
from subbench.data.formats.opening import Record, open_binary


def excel_records(path: Path, sheet: str | None, header: Header) -> Iterator[Record]:
    import openpyxl

    with open_binary(path) as file, warnings.catch_warnings(action="ignore"):  # About styles, which we don't read.
        try:
            archive = zipfile.ZipFile(file)
            size_limits.check_size(path, sum(part.file_size for part in archive.infolist()))
            book = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
            worksheets = [worksheet for worksheet in book.worksheets if sheet in (None, worksheet.title)]
            if not worksheets:
                raise SubbenchError(f"{path} has no sheet '{sheet}'. It has: {', '.join(book.sheetnames)}.")
            awaits_calculation = _awaits_calculation(archive)
            sheets = [Sheet(worksheet, awaits_calculation) for worksheet in worksheets]
            yield from under_header(_table_rows(path, sheets, header), "row", path)
        except (SubbenchError, MemoryError):
            raise
        except Exception as error:  # A damaged workbook can fail anywhere in zip, XML or openpyxl.
            raise SubbenchError(
                f"Can't read {path} ({cause_of(error)}). Save it again as an .xlsx workbook."
            ) from error


def _awaits_calculation(archive: zipfile.ZipFile) -> bool:
    """Whether the workbook asks to be calculated when it is opened. openpyxl says so of those that don't, too."""
    parts = [name for name in archive.namelist() if name.endswith("workbook.xml")]
    return any(b'fullCalcOnLoad="1"' in archive.read(name) for name in parts)


def _table_rows(path: Path, sheets: Sequence[Sheet], header: Header) -> Iterator[Record]:
    """The header and the rows under it, in the columns that have a name."""
    sheet, header_row, names = _find_table(path, sheets, header)
    columns = [column for column, name in enumerate(names) if name and name.strip()]
    yield header_row, _readable(path, [names[column] for column in columns])
    for number, row in sheet.rows_under(header_row, columns):
        yield number, _readable(path, row)


def _find_table(path: Path, sheets: Sequence[Sheet], header: Header) -> tuple[Sheet, int, Row]:
    """The one sheet that has the header, the number of the header's row, and its cells."""
    tables: dict[str, tuple[Sheet, int, Row]] = {}
    other_rows: list[list[str]] = []
    for sheet in sheets:
        for number, row in islice(sheet.header_rows(), ROWS_TO_HEADER):
            names = [cell or "" for cell in row]
            if header.fits(names):
                tables[sheet.title] = sheet, number, row  # Of a header that is several rows tall, the last counts.
            elif sheet.title in tables:
                break
            else:
                other_rows.append(names)
    if not tables:
        raise header.missing(likeliest(other_rows))
    if len(tables) > 1:
        raise SubbenchError(f"{path} has data in the sheets {', '.join(sorted(tables))}. Give one as FILE:sheet=NAME.")
    (table,) = tables.values()
    return table


def _readable(path: Path, row: Row) -> Row:
    for cell in row:
        if isinstance(cell, BadCell):
            raise SubbenchError(f"Can't read {path}: {cell}")
    return row
