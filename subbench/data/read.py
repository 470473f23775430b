"""From a file of any supported kind to records, and from records of any layout to examples."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from subbench.core.errors import SubbenchError
from subbench.core.example import Example
from subbench.data import size_limits
from subbench.data.formats.arrow import parquet_records
from subbench.data.formats.csv import delimited_records
from subbench.data.formats.excel import read_excel_records
from subbench.data.formats.header import Header
from subbench.data.formats.json import Pairs, json_records
from subbench.data.formats.opening import PARSE_ERRORS, LocatedRecord, Record, open_text, suffix, unreadable_error
from subbench.data.layouts.flat import FlatReader
from subbench.data.layouts.squad import is_nested, read_nested_examples


def file_records(
    path: Path,
    header: Header,
    encoding: str | None = None,
    sheet: str | None = None,
    pairs: Pairs = dict,
) -> Iterator[LocatedRecord]:
    """The file's name gives its kind. Under any other name, text is JSON if it opens with a bracket."""
    kind = suffix(path)
    if kind in (".xls", ".ods", ".numbers", ".zip"):
        raise SubbenchError(f"subbench can't read {kind} files such as {path}. Save its table as .xlsx or .csv.")
    if kind in (".parquet", ".pq"):
        return with_unit("row", parquet_records(path))
    if kind in (".xlsx", ".xlsm"):
        return with_unit("row", read_excel_records(path, sheet, header))
    if kind in (".json", ".jsonl") or (kind not in (".csv", ".tsv") and _opens_with_bracket(path, encoding)):
        return json_records(path, encoding, pairs)
    return with_unit("line", delimited_records(path, encoding, header))


def with_unit(unit: str, records: Iterable[Record]) -> Iterator[LocatedRecord]:
    return ((unit, number, record) for number, record in records)


def read_examples(
    path: Path, language: str = "", columns: str | None = None, encoding: str | None = None, sheet: str | None = None
) -> list[Example]:
    header = FlatReader(path, columns).header
    return examples_of(file_records(path, header, encoding, sheet), path, language, columns)


def examples_of(
    records: Iterable[LocatedRecord], source: object, language: str, columns: str | None = None
) -> list[Example]:
    flat, examples = FlatReader(source, columns, language), list[Example]()
    for unit, number, record in records:
        try:
            if isinstance(record, Example):
                examples.append(record)
            elif not isinstance(record, dict):
                raise TypeError("it is no record with a context, a question and answers")
            elif is_nested(record):
                examples += read_nested_examples(record, source, language, len(examples))
            elif record.keys() != {"header"} and any(value is not None for value in record.values()):
                examples.append(flat.read_example(record))
        except PARSE_ERRORS as error:
            raise unreadable_error(f"{unit} {number:,} of {source}", error, "") from error
        size_limits.check_size(source, records=len(examples))
    if not examples:
        raise SubbenchError(f"There are no examples in {source}.")
    return examples


def _opens_with_bracket(path: Path, encoding: str | None) -> bool:
    with open_text(path, encoding) as file:
        return file.read(1000).lstrip().startswith(("{", "["))
