"""Reads and writes the flat layout: one record for each question, as on the hub or in a table."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from subbench.core.errors import SubbenchError
from subbench.core.example import Answer, Example
from subbench.data import size_limits
from subbench.data.formats.json_scanner import NumberLiteral
from subbench.data.formats.table_header import Header, describe_columns
from subbench.data.layouts.answers import read_flat_answers
from subbench.data.layouts.values import NO_VALUE, as_boolean, as_context, as_text
from subbench.data.source_options import COLUMNS, normalize_name, parse_column_pairs

_ANSWER_COLUMNS = frozenset({"answer", "answers"})
_REQUIRED_COLUMNS = frozenset({"context", "question", *_ANSWER_COLUMNS})
_FLATTENED_NAMES = {"answers.text": "answers", "answers.answer_start": "answer_start"}


@dataclass(frozen=True)
class _Layout:
    """Says where records with certain keys hold what."""

    keys: Mapping[str, Any]
    """The record's key for each of `COLUMNS` that it has, and for `is_impossible`."""
    field_keys: Sequence[str]


class FlatReader:
    """Makes examples of the records of one source. Columns that it doesn't know become their `fields`."""

    def __init__(self, source: object, columns: str | None = None, language: str = "") -> None:
        self._source = source
        self._language = language
        self._user_names = parse_column_pairs(columns) if columns else {}
        self._columns_by_user_name = {normalize_name(name): column for column, name in self._user_names.items()}
        self._layouts: dict[tuple[str, ...], _Layout] = {}
        self._shared_texts: dict[str, str] = {}  # Questions on one passage share one string, which saves memory.
        self._example_count = 0

    @property
    def header(self) -> Header:
        return Header(self._has_all_columns, self._missing_columns_error, self._takes_several_cells)

    def read_example(self, record: Mapping[str, Any]) -> Example:
        """Make an example of a record, or raise one of `PARSE_ERRORS`. With no id, the first example is "row-1"."""
        keys = tuple(record)
        layout = self._layouts.get(keys) or self._learn_layout(keys)
        self._example_count += 1
        values = {column: record[key] for column, key in layout.keys.items()}
        if isinstance(values["context"], dict):
            raise TypeError('it holds whole columns. From pandas, save it with orient="records"')
        context = as_context(values["context"])
        title = _read_title(values.get("title"))
        example_id = values.get("id")
        is_impossible = "is_impossible" in values and as_boolean(values["is_impossible"])
        return Example(
            id=f"row-{self._example_count}" if example_id is None else str(as_text(example_id, "id")),
            context=self._shared_texts.setdefault(context, context),
            question=str(as_text(values["question"], "question")),
            answers=() if is_impossible else read_flat_answers(values, context),
            title=self._shared_texts.setdefault(title, title),
            fields=read_fields(record, layout.field_keys) if layout.field_keys else {},
            language=self._language,
        )

    def _learn_layout(self, keys: tuple[str, ...]) -> _Layout:
        """Work out and remember the layout of records with these keys, or raise if they can't be examples."""
        self._check_unambiguous(keys)
        missing_columns = self._find_missing_columns(keys)
        if missing_columns and not self._example_count:
            raise self._missing_columns_error(keys)
        # A later record may leave out what is optional.
        missing_required = [column for column in missing_columns if column in _REQUIRED_COLUMNS]
        if missing_required:
            raise KeyError(self._user_names.get(missing_required[0], missing_required[0]))

        keys_by_column = self._match_columns(keys)
        used_keys = set(keys_by_column.values())
        if keys_by_column.keys() >= _ANSWER_COLUMNS:
            used_keys.remove(keys_by_column["answer"])  # It only stands in for blank `answers`, and is a field too.
        field_keys = [key for key in keys if key not in used_keys and isinstance(key, str)]
        for key in field_keys:
            if normalize_name(key) == "is_impossible":
                keys_by_column["is_impossible"] = key
        self._layouts[keys] = _Layout(keys_by_column, field_keys)
        return self._layouts[keys]

    def _find_column(self, key: object) -> str | None:
        """Return which of `COLUMNS` a record's key stands for, if any."""
        name = normalize_name(key)
        if name in self._columns_by_user_name:
            return self._columns_by_user_name[name]
        column = _FLATTENED_NAMES.get(name, name)
        same_columns = _ANSWER_COLUMNS if column in _ANSWER_COLUMNS else {column}
        is_mapped_elsewhere = not same_columns.isdisjoint(self._user_names)
        return column if column in COLUMNS and not is_mapped_elsewhere else None

    def _match_columns(self, keys: Sequence[str]) -> dict[str, Any]:
        """Return the key for each of `COLUMNS` that there is one for."""
        columns = map(self._find_column, keys)
        return {column: key for column, key in zip(columns, keys, strict=True) if column}

    def _check_unambiguous(self, keys: Sequence[str]) -> None:
        first_keys: dict[str, str] = {}
        for key in keys:
            column = self._find_column(key)
            if column in first_keys:
                raise ValueError(f"both '{first_keys[column]}' and '{key}' could be its {column}")
            if column:
                first_keys[column] = key

    def _find_missing_columns(self, keys: Sequence[str]) -> list[str]:
        keys_by_column = self._match_columns(keys)
        needed = ["context", "question"]
        if "answers" not in keys_by_column and "answers" not in self._user_names:
            needed.append("answer")
        return [column for column in dict.fromkeys([*needed, *self._user_names]) if column not in keys_by_column]

    def _has_all_columns(self, keys: Sequence[str]) -> bool:
        return not self._find_missing_columns(keys)

    def _takes_several_cells(self, key: str) -> bool:
        return self._find_column(key) in (*_ANSWER_COLUMNS, "answer_start")

    def _missing_columns_error(self, keys: Sequence[str]) -> SubbenchError:
        missing_columns = self._find_missing_columns(keys)
        first_name = self._user_names.get(missing_columns[0], missing_columns[0])
        pairs = ",".join(f"{column}=NAME" for column in missing_columns)
        return SubbenchError(
            f"{self._source} has no column '{first_name}'. {describe_columns(keys)} Name yours as in --columns {pairs}."
        )


def _read_title(value: Any) -> str:
    """R's NA and its like would make one document of all the rows that have no title."""
    title = "" if value is None else str(as_text(value, "title"))
    return "" if title in NO_VALUE else title


def read_fields(record: Mapping[str, Any], keys: Iterable[str]) -> dict[str, Any]:
    """Return the values of a record under `keys`, as an example's extra fields."""
    fields = {}
    for key in keys:
        value = record[key]
        size_limits.check_nesting(value)
        fields[key] = float(value) if isinstance(value, NumberLiteral) else value
    return fields


def to_record(example: Example) -> dict[str, Any]:
    """Return an example as the hub has SQuAD's. An answer that is no span of the context starts at -1."""
    span_texts = {answer.text for answer in example.answers}
    answers = [*example.answers, *(Answer(text) for text in example.accepted if text not in span_texts)]
    return {
        "id": example.id,
        "title": example.title,
        "context": example.context,
        "question": example.question,
        "answers": {
            "text": [answer.text for answer in answers],
            "answer_start": [-1 if answer.start is None else answer.start for answer in answers],
        },
    }
