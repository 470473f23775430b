"""Reads a file of any supported format as records, and records of any layout as examples."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from subbench.core.errors import SubbenchError
from subbench.core.example import Example
from subbench.data import size_limits
from subbench.data.formats.arrow import read_parquet_records
from subbench.data.formats.csv import read_csv_records
from subbench.data.formats.excel import read_excel_records
from subbench.data.formats.json import read_json_records
from subbench.data.formats.json_scanner import ObjectMaker
from subbench.data.formats.opening import PARSE_ERRORS, LocatedRecord, Record, open_text, unreadable_error
from subbench.data.formats.table_header import Header
from subbench.data.layouts.flat import FlatReader
from subbench.data.layouts.squad import is_nested, read_nested_examples


def read_examples(
    path: Path, language: str = "", columns: str | None = None, encoding: str | None = None, sheet: str | None = None
) -> list[Example]:
    """Return the examples of a file, as it has them: their offsets are not yet checked."""
    header = FlatReader(path, columns).header
    return make_examples(read_file_records(path, header, encoding, sheet), path, language, columns)


def read_file_records(
    path: Path,
    header: Header,
    encoding: str | None = None,
    sheet: str | None = None,
    make_object: ObjectMaker | None = None,
) -> Iterator[LocatedRecord]:
    """Read a file in the format that its name gives. Under any other name, text is JSON if it opens with a bracket."""
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if suffix in (".xls", ".ods", ".numbers", ".zip"):
        raise SubbenchError(f"subbench can't read {suffix} files such as {path}. Save its table as .xlsx or .csv.")
    if suffix in (".parquet", ".pq"):
        return with_unit("row", read_parquet_records(path))
    if suffix in (".xlsx", ".xlsm"):
        return with_unit("row", read_excel_records(path, sheet, header))
    if suffix in (".json", ".jsonl") or (suffix not in (".csv", ".tsv") and _opens_with_bracket(path, encoding)):
        return read_json_records(path, encoding, make_object)
    return with_unit("line", read_csv_records(path, encoding, header))


def with_unit(unit: str, records: Iterable[Record]) -> Iterator[LocatedRecord]:
    """Put before each record's number what it counts, such as "row"."""
    return ((unit, number, record) for number, record in records)


def make_examples(
    records: Iterable[LocatedRecord], source: object, language: str, columns: str | None = None
) -> list[Example]:
    """Make examples of records in any layout. `source` names them in errors."""
    flat_reader = FlatReader(source, columns, language)
    examples: list[Example] = []
    for unit, number, record in records:
        try:
            if isinstance(record, Example):
                examples.append(record)
            elif not isinstance(record, dict):
                raise TypeError("it is no record with a context, a question and answers")
            elif is_nested(record):
                examples += read_nested_examples(record, source, language, len(examples))
            elif not _holds_no_example(record):
                examples.append(flat_reader.read_example(record))
        except PARSE_ERRORS as error:
            raise unreadable_error(f"{unit} {number:,} of {source}", error) from error
        size_limits.check_size(source, records=len(examples))
    if not examples:
        raise SubbenchError(f"There are no examples in {source}.")
    return examples


def _holds_no_example(record: dict[str, Any]) -> bool:
    """Tell whether a record is the first line of an MRQA file, or an empty row."""
    return record.keys() == {"header"} or all(value is None for value in record.values())


def _opens_with_bracket(path: Path, encoding: str | None) -> bool:
    with open_text(path, encoding) as file:
        return file.read(1000).lstrip().startswith(("{", "["))
