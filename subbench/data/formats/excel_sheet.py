"""The rows of one sheet of a workbook, as a person sees them in Excel."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any
from xml.etree.ElementTree import Element, iterparse

from subbench.data.layouts.values import ExcelValue, as_text

Row = list[str | None]

_MOST_ROWS = 1 << 20
_MOST_COLUMNS = 1 << 14
_NAMESPACE = "{http://schemas.openxmlformats.org/spreadsheetml/2006/main}"
_ROW, _MERGE, _FORMULA, _VALUE, _INLINE_TEXT = (_NAMESPACE + tag for tag in ("row", "mergeCell", "f", "v", "is"))


class BadCell(str):
    """Stands for a cell that has no value to read. Its text names the cell, the cause and the next step."""


@dataclass(frozen=True, slots=True)
class _Merge:
    """A merged range, less the row that it starts in. Its columns count from 0."""

    columns: range
    last_row: int


class Sheet:
    """Streams the rows of one of openpyxl's read-only sheets.

    Those don't tell which cells are merged, nor an empty cell from a formula that was never calculated, so both are
    first looked up in the sheet's XML. `awaits_calculation` says that no spreadsheet program has saved the workbook.
    """

    def __init__(self, worksheet: Any, awaits_calculation: bool) -> None:
        self.title: str = worksheet.title
        self._worksheet = worksheet
        self._awaits_calculation = awaits_calculation
        self._merges_by_first_row: dict[int, list[_Merge]] = defaultdict(list)
        self._uncalculated_by_row: dict[int, list[int]] = defaultdict(list)
        worksheet.reset_dimensions()  # Some programs state too few rows.
        self._scan()

    def header_rows(self) -> Iterator[tuple[int, Row]]:
        """Each row as a header: a merged cell fills only its first column, since a name stands for one column."""
        covered: dict[int, tuple[int, str | None]] = {}
        for number, row in self._stored_rows():
            for merge in self._merges_by_first_row.get(number, ()):
                covered[merge.columns.start] = merge.last_row, _cell_at(row, merge.columns.start)
            covered = {column: cover for column, cover in covered.items() if cover[0] >= number}
            row += [None] * (max(covered, default=0) + 1 - len(row))
            for column, (_, text) in covered.items():
                row[column] = text
            yield number, row

    def rows_under(self, header_row: int, columns: list[int]) -> Iterator[tuple[int, Row]]:
        """The cells in `columns` of the rows under the header, where a merged cell fills its range.

        A row that only continues merged cells is left out. So is a heading that is merged across the table.
        """
        last_covered_row = dict.fromkeys(columns, 0)
        cells: dict[int, str | None] = {}
        for number, row in self._stored_rows():
            if number <= header_row:
                continue
            new_columns = [column for column in columns if last_covered_row[column] < number]
            for column in new_columns:
                cells[column] = _cell_at(row, column)
            new_values = sum(bool(cells[column]) for column in new_columns)
            for merge in self._merges_by_first_row.get(number, ()):
                for column in filter(merge.columns.__contains__, columns):
                    cells[column] = _cell_at(row, merge.columns.start)
                    last_covered_row[column] = merge.last_row
            if not any(cells[column] for column in new_columns):
                continue
            texts = [text for text in cells.values() if text]
            is_heading = new_values <= 1 < len(texts) and len(set(texts)) == 1
            if not is_heading:
                yield number, [cells[column] for column in columns]

    def _stored_rows(self) -> Iterator[tuple[int, Row]]:
        """The rows as the file has them, where only the first cell of a merged range has its value."""
        for number, cells in enumerate(self._worksheet.iter_rows(), 1):
            if number > _MOST_ROWS:
                raise ValueError("it has more rows than Excel allows")
            row = [self._text(cell) for cell in cells]
            for column in self._uncalculated_by_row.get(number, ()):
                row[column] = BadCell(
                    f"{self._place(cells[column])} holds a formula that was never calculated. Open the workbook in "
                    "Excel, recalculate it and save it. If the cell is meant as text, format it as text."
                )
            yield number, row

    def _text(self, cell: Any) -> str | None:
        from openpyxl.utils.escape import unescape

        if cell.value is None:
            return None
        if cell.data_type == "e":
            return BadCell(f"{self._place(cell)} holds the error {cell.value}. Correct the cell, or empty it.")
        if isinstance(cell.value, str):
            return str(unescape(cell.value))
        return ExcelValue(as_text(cell.value, "cell"))

    def _place(self, cell: Any) -> str:
        return f"cell {cell.coordinate} of the sheet '{self.title}'"

    def _scan(self) -> None:
        from openpyxl.utils.cell import range_boundaries

        number = 0
        with self._worksheet._get_source() as xml:
            for _, element in iterparse(xml):
                if element.tag == _ROW:
                    number = int(float(element.get("r", number + 1)))
                    self._note_uncalculated(number, element)
                    element.clear()
                elif element.tag == _MERGE:
                    left, top, right, bottom = range_boundaries(element.attrib["ref"])
                    columns = range((left or 1) - 1, right or _MOST_COLUMNS)
                    self._merges_by_first_row[top or 1].append(_Merge(columns, bottom or _MOST_ROWS))
                    element.clear()

    def _note_uncalculated(self, number: int, row: Element) -> None:
        from openpyxl.utils.cell import coordinate_to_tuple

        if next(row.iter(_FORMULA), None) is None:
            return
        column = 0
        for cell in row:
            coordinate = cell.get("r")
            column = coordinate_to_tuple(coordinate)[1] if coordinate else column + 1
            if cell.find(_FORMULA) is not None and not self._has_value(cell):
                self._uncalculated_by_row[number].append(column - 1)

    def _has_value(self, formula_cell: Element) -> bool:
        value = formula_cell.findtext(_VALUE)
        if value is None:
            return formula_cell.find(_INLINE_TEXT) is not None
        if value == "":
            return formula_cell.get("t") == "str"  # The formula gave the empty string.
        # XlsxWriter, which pandas writes with, stores 0 for every formula and leaves Excel to calculate it.
        return not (value == "0" and self._awaits_calculation)


def _cell_at(row: Row, column: int) -> str | None:
    return row[column] if column < len(row) else None
