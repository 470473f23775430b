"""The flat layout: one record for each question, as on the hub or in a table."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from subbench.core.errors import SubbenchError
from subbench.core.example import Answer, Example
from subbench.data import size_limits
from subbench.data.formats.header import Header, its_columns
from subbench.data.formats.json import NumberLiteral
from subbench.data.layouts.values import NO_NUMBER, ExcelValue, as_offset, as_offsets, as_structure, as_switch, as_text
from subbench.data.source_options import COLUMNS, column_pairs, name_of

_ANSWERS = {"answer", "answers"}
_SPREADSHEET_ERRORS = ("#N/A", "#REF!", "#NAME?", "#VALUE!", "#DIV/0!", "#NUM!", "#NULL!", "#SPILL!", "#CALC!")
_FLATTENED = {"answers.text": "answers", "answers.answer_start": "answer_start"}


def fields_of(record: Mapping[str, Any], names: Iterable[str]) -> dict[str, Any]:
    fields = {name: float(value) if isinstance(value := record[name], NumberLiteral) else value for name in names}
    for value in fields.values():
        size_limits.check_nesting(value)
    return fields


@dataclass(frozen=True)
class _Layout:
    """Which key of a record holds each of `COLUMNS`, and the keys that are left."""

    keys: Mapping[str, Any]
    extra: Sequence[str]


class FlatReader:
    """Makes examples of the records of one `source`. Other columns become their `fields`."""

    def __init__(self, source: object, columns: str | None = None, language: str = "") -> None:
        self._source, self._language = source, language
        self._mapped = column_pairs(columns) if columns else {}
        self._layouts: dict[tuple[str, ...], _Layout] = {}
        self._texts: dict[str, str] = {}  # Questions on one passage share one string.
        self._count = 0

    @property
    def header(self) -> Header:
        return Header(lambda names: not self._lacking(self._layout(names)), self.missing)

    def missing(self, names: Sequence[str]) -> SubbenchError:
        lacking = self._lacking(self._layout(names))
        return SubbenchError(
            f"{self._source} has no column '{self._mapped.get(lacking[0], lacking[0])}'. {its_columns(names)} "
            f"Name yours as in --columns {','.join(f'{name}=NAME' for name in lacking)}."
        )

    def example(self, record: Mapping[str, Any]) -> Example:
        """Raises one of the `FAULTS` for a bad record. With no id, the first example is "row-1"."""
        if (layout := self._layouts.get(names := tuple(record))) is None:
            layout = self._layouts[names] = self._layout(names, strict=True)
            if (lacking := self._lacking(layout)) and not self._count:
                raise self.missing(names)
            # A later record may leave out what is optional.
            for name in {"context", "question", *_ANSWERS}.intersection(lacking):
                raise KeyError(self._mapped.get(name, name))
        self._count += 1
        values = {ours: record[key] for ours, key in layout.keys.items()}
        if isinstance(values["context"], dict):
            raise TypeError('it holds whole columns. From pandas, save it with orient="records"')
        context = str(as_text(values["context"], "context"))
        own_id, title = values.get("id"), values.get("title")
        title = "" if title is None else str(as_text(title, "title"))
        if title in NO_NUMBER:  # R's NA would make one document of all the rows that have no title.
            title = ""
        return Example(
            f"row-{self._count}" if own_id is None else str(as_text(own_id, "id")),
            self._texts.setdefault(context, context),
            str(as_text(values["question"], "question")),
            () if as_switch(values.get("is_impossible")) else _answers(values, context),
            self._texts.setdefault(title, title),
            fields_of(record, layout.extra) if layout.extra else {},
            self._language,
        )

    def _layout(self, names: Sequence[str], strict: bool = False) -> _Layout:
        theirs = {name_of(name): ours for ours, name in self._mapped.items()}
        replaced = set(self._mapped)
        if replaced & _ANSWERS:
            replaced |= _ANSWERS
        keys: dict[str, Any] = {}
        for name in names:
            plain = _FLATTENED.get(name_of(name), name_of(name))
            if ours := theirs.get(name_of(name)) or (plain not in replaced and plain in COLUMNS and plain):
                if strict and ours in keys:
                    raise ValueError(f"both '{keys[ours]}' and '{name}' could be its {ours}")
                keys[ours] = name
        if "answers" in keys:
            keys.pop("answer", None)
        extra = [name for name in names if name not in keys.values() and isinstance(name, str)]
        return _Layout(keys | {name_of(name): name for name in extra if name_of(name) == "is_impossible"}, extra)

    def _lacking(self, layout: _Layout) -> list[str]:
        answer = [] if "answers" in {*layout.keys, *self._mapped} else ["answer"]
        needed = ["context", "question", *answer, *self._mapped]
        return [name for name in dict.fromkeys(needed) if name not in layout.keys]


def _answers(values: Mapping[str, Any], context: str) -> tuple[Answer, ...]:
    """An empty cell or list is a question with no answer. Text that is in the context is never taken for a list."""
    given, starts = values.get("answers", values.get("answer")), values.get("answer_start")
    if given == starts == "NA":  # As R writes no answer.
        return ()
    if isinstance(given, str) and ((given == "[]" and "answers" in values) or given not in context):
        given = as_structure(given)
    if isinstance(given, dict):
        given = _lowered(given)
        given, starts = given["text"], given.get("answer_start", starts)
    texts = given if isinstance(given, (list, tuple)) else [] if given is None else [given]
    offsets = as_offsets(starts)
    if len(offsets) != len(texts):
        if texts and set(offsets) - {None}:
            raise ValueError(f"it has {len(texts)} answers and {len(offsets)} starts")
        if any(offsets):
            raise ValueError("it has an answer's start but no answer. pandas reads 'None' and 'NA' as empty")
        offsets = [None] * len(texts)
    for text in texts:
        if text in _SPREADSHEET_ERRORS and text not in context:
            raise ValueError(f"its answer is a spreadsheet's error, {text}. Correct the cell, or empty it")
        if isinstance(text, ExcelValue) and not re.search(
            rf"(?<!\d)(?<!\d[.,]){re.escape(text)}(?![.,]?\d| ?%)", context
        ):
            raise ValueError(f"its answer is the number or date {text}, which is not in its context. Format it as text")
    return tuple([answer for answer in map(answer_of, texts, offsets) if answer.text.strip()])


def answer_of(given: Any, start: int | None = None) -> Answer:
    """From its text, or from SQuAD's {text, answer_start}."""
    if isinstance(given, dict):
        given = _lowered(given)
        given, start = given["text"], as_offset(given.get("answer_start", start))
    return Answer(str(as_text(given, "answer")), start)


def _lowered(record: dict[str, Any]) -> dict[str, Any]:
    return record if "text" in record else {name_of(key): value for key, value in record.items()}


def to_record(example: Example) -> dict[str, Any]:
    """An answer that is not in the context starts at -1. So does one that is only accepted in scoring."""
    answers = [*example.answers]
    answers += [Answer(text) for text in example.accepted if all(text != answer.text for answer in example.answers)]
    return {
        **{name: getattr(example, name) for name in ("id", "title", "context", "question")},
        "answers": {
            "text": [answer.text for answer in answers],
            "answer_start": [-1 if answer.start is None else answer.start for answer in answers],
        },
    }
