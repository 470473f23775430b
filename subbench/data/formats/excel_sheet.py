"""Reads the rows of one sheet of a workbook, as a person sees them in Excel."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from operator import attrgetter
from typing import Any
from xml.etree.ElementTree import Element, iterparse

from subbench.data.layouts.values import ExcelValue, as_text

Row = list[str | None]

_MOST_ROWS = 1 << 20
_MOST_COLUMNS = 1 << 14
_NAMESPACE = "{http://schemas.openxmlformats.org/spreadsheetml/2006/main}"
_ROW = f"{_NAMESPACE}row"
_MERGE = f"{_NAMESPACE}mergeCell"
_FORMULA = f"{_NAMESPACE}f"
_VALUE = f"{_NAMESPACE}v"
_INLINE_TEXT = f"{_NAMESPACE}is"
_LITERAL_TEXT = re.compile(r'"[^"]*"|[\\_*].')
"""In a number's format, a percent sign inside these is only printed, and doesn't scale the number."""


class BadCell(str):
    """Stands for a cell that has no value to read. Its text names the cell, the cause and the next step."""


@dataclass(frozen=True, slots=True)
class _Merge:
    """A merged range, less the row that it starts in. Its columns count from 0."""

    columns: range
    last_row: int


@dataclass(frozen=True, slots=True)
class _Cell:
    """A cell as a person sees it, which may be a merged range."""

    text: str
    columns: range
    first_row: int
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
        self._scan_xml()

    def read_header_rows(self) -> Iterator[tuple[int, Row]]:
        """Yield each row as it would be as a header, where a merged cell names only its first column."""
        merges_by_column: dict[int, _Merge] = {}
        texts_by_column: dict[int, str | None] = {}
        for number, row in self._read_stored_rows():
            for merge in self._merges_by_first_row.get(number, ()):
                merges_by_column[merge.columns.start] = merge
                texts_by_column[merge.columns.start] = _cell_at(row, merge.columns.start)
            for column, merge in merges_by_column.items():
                if merge.last_row >= number:
                    row += [None] * (column + 1 - len(row))
                    row[column] = texts_by_column[column]
            yield number, row

    def find_merged_columns(self, row_number: int, column: int) -> range:
        """Return the columns that a cell of the header spans, given its first."""
        for first_row in range(1, row_number + 1):
            for merge in self._merges_by_first_row.get(first_row, ()):
                if merge.columns.start == column and merge.last_row >= row_number:
                    return merge.columns
        return range(column, column + 1)

    def read_rows_under(self, header_row: int, spans: Sequence[range]) -> Iterator[tuple[int, list[list[str]]]]:
        """Yield each row under the header, as the texts of the filled cells in each span of columns.

        A merged cell counts once in each row and span that it reaches. A row that only continues merged cells is left
        out, and so is a heading that is merged across the table.
        """
        merged_cells: list[_Cell] = []
        for number, row in self._read_stored_rows():
            if number <= header_row:
                continue
            merged_cells = [cell for cell in merged_cells if cell.last_row >= number]
            for merge in self._merges_by_first_row.get(number, ()):
                text = _cell_at(row, merge.columns.start) or ""
                merged_cells.append(_Cell(text, merge.columns, number, merge.last_row))

            texts_by_span: list[list[str]] = [[] for _ in spans]
            new_cell_count = 0
            for cell in _find_shown_cells(row, number, merged_cells):
                reached_spans = _find_reached_spans(cell.columns, spans)
                for index in reached_spans:
                    texts_by_span[index].append(cell.text)
                if reached_spans and cell.first_row == number:
                    new_cell_count += 1
            if new_cell_count and not _is_heading(texts_by_span, new_cell_count):
                yield number, texts_by_span

    def _read_stored_rows(self) -> Iterator[tuple[int, Row]]:
        """Yield the rows as the file has them, where only the first cell of a merged range has its value."""
        for number, cells in enumerate(self._worksheet.iter_rows(), 1):
            if number > _MOST_ROWS:
                raise ValueError("it has more rows than Excel allows")
            row = [self._read_text(cell) for cell in cells]
            for column in self._uncalculated_by_row.get(number, ()):
                row[column] = BadCell(
                    f"{self._name_cell(cells[column])} holds a formula that was never calculated. Open the workbook in "
                    "Excel, recalculate it and save it. If the cell is meant as text, format it as text."
                )
            yield number, row

    def _read_text(self, cell: Any) -> str | None:
        from openpyxl.utils.escape import unescape

        if cell.value is None:
            return None
        if cell.data_type == "e":
            return BadCell(f"{self._name_cell(cell)} holds the error {cell.value}. Correct the cell, or empty it.")
        if isinstance(cell.value, str):
            return str(unescape(cell.value))
        if cell.data_type == "n" and "%" in _LITERAL_TEXT.sub("", cell.number_format):
            return ExcelValue(f"{cell.value * 100:.15g}%")  # Excel keeps 15 digits.
        return ExcelValue(as_text(cell.value, "cell"))

    def _name_cell(self, cell: Any) -> str:
        return f"cell {cell.coordinate} of the sheet '{self.title}'"

    def _scan_xml(self) -> None:
        """Note the merged ranges, and the formulas that have no value."""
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


def _find_shown_cells(row: Row, row_number: int, merged_cells: Sequence[_Cell]) -> list[_Cell]:
    """Return the filled cells that a row shows, from left to right. A merged cell hides those in its range."""
    cells = [cell for cell in merged_cells if cell.text]
    for column, text in enumerate(row):
        if text and not any(column in cell.columns for cell in merged_cells):
            cells.append(_Cell(text, range(column, column + 1), row_number, row_number))
    return sorted(cells, key=lambda cell: cell.columns.start)


def _find_reached_spans(columns: range, spans: Sequence[range]) -> range:
    """Return the indices of the spans, which are in order, that have some of these columns."""
    first = bisect_right(spans, columns.start, key=attrgetter("stop"))
    return range(first, bisect_left(spans, columns.stop, key=attrgetter("start")))


def _is_heading(texts_by_span: Sequence[list[str]], new_cell_count: int) -> bool:
    """Tell whether a row shows one text, from one cell that is merged over several of the table's columns."""
    texts = list(chain.from_iterable(texts_by_span))
    return new_cell_count == 1 and len(texts) > 1 and len(set(texts)) == 1
