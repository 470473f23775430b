"""Excel workbooks."""

import warnings
import zipfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from subbench.core.errors import SubbenchError, cause
from subbench.data import limits
from subbench.data.cells import Retyped, as_text
from subbench.data.files import Record, opened
from subbench.data.tables import ROWS_TO_HEADER, Header, likeliest, under_header

_EXCEL_ROWS = 1 << 20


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
                for n, row in islice(_sheet_rows(one), ROWS_TO_HEADER)
            ]
            found = {one.title: (one, number) for one, number, names in reversed(tops) if header.fits(names)}
            if not found:
                raise header.missing(likeliest(names for _, _, names in tops))
            if len(found) > 1:
                raise SubbenchError(
                    f"{path} has data in the sheets {', '.join(sorted(found))}. Give one as FILE:sheet=NAME."
                )
            ((chosen, number),) = found.values()
            yield from under_header(islice(_sheet_rows(chosen), number - 1, None), "row", path)
        except (SubbenchError, MemoryError):
            raise
        except Exception as error:  # A damaged workbook can fail anywhere in zip, XML or openpyxl.
            raise SubbenchError(f"Can't read {path} ({cause(error)}). Save it again as an .xlsx workbook.") from error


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
