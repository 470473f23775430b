"""Reads gold answers from the values of a record."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from subbench.core.example import Answer
from subbench.data.answer_search import locate_answer, means_no_answer
from subbench.data.layouts.values import ExcelValue, as_offset, as_offsets, as_structure, as_text, is_missing
from subbench.data.source_options import normalize_name

_SPREADSHEET_ERRORS = ("#N/A", "#REF!", "#NAME?", "#VALUE!", "#DIV/0!", "#NUM!", "#NULL!", "#SPILL!", "#CALC!")


def read_answer(value: Any, start: int | None = None) -> Answer:
    """Read one answer from its text, or from SQuAD's {text, answer_start}."""
    if isinstance(value, dict):
        value = _with_plain_keys(value)
        start = as_offset(value.get("answer_start", start))
        value = value["text"]
    return Answer(str(as_text(value, "answer")), start)


def read_flat_answers(values: Mapping[str, Any], context: str) -> tuple[Answer, ...]:
    """Read a flat record's `answers`, or its `answer` where those are blank. `values` has our names for the columns."""
    starts = values.get("answer_start")
    if "answers" not in values or ("answer" in values and _is_blank(values["answers"], context)):
        return _read_cell(values.get("answer"), starts, context)
    cell = [] if values["answers"] == "[]" else values["answers"]
    if values.get("answer") is not None and not _read_cell(cell, None, context):
        # Beside an empty list, a text that is not in the passage says something like "unanswerable".
        answers = _read_cell(values["answer"], starts, context)
        return tuple(answer for answer in answers if locate_answer(answer, context).start is not None)
    return _read_cell(cell, starts, context)


def _is_blank(cell: Any, context: str) -> bool:
    if isinstance(cell, str):
        return not cell.strip() or means_no_answer(cell, context)
    return is_missing(cell)


def _read_cell(cell: Any, starts: Any, context: str) -> tuple[Answer, ...]:
    """Read the answers in a cell, which may have none. Text that is in the context is never taken for a list."""
    if cell == "NA" and starts == "NA":  # This is how R writes no answer.
        return ()
    if isinstance(cell, str) and cell not in context:
        cell = as_structure(cell)
    if isinstance(cell, dict):
        cell = _with_plain_keys(cell)
        starts = cell.get("answer_start", starts)
        cell = cell["text"]
    items = _as_list(cell)
    offsets = _match_offsets(as_offsets(starts), len(items))
    for item in items:
        _check_not_garbled(item, context)
    return tuple([answer for answer in map(read_answer, items, offsets) if answer.text.strip()])


def _as_list(cell: Any) -> Sequence[Any]:
    if isinstance(cell, (list, tuple)):
        return cell
    return [] if cell is None else [cell]


def _match_offsets(offsets: list[int | None], answer_count: int) -> list[int | None]:
    """Return an offset for each answer. There may be none at all, but not too few or too many."""
    if len(offsets) == answer_count:
        return offsets
    if answer_count and any(offset is not None for offset in offsets):
        raise ValueError(f"it has {answer_count} answers and {len(offsets)} starts")
    if any(offsets):
        raise ValueError("it has an answer's start but no answer. pandas reads 'None' and 'NA' as empty")
    return [None] * answer_count


def _check_not_garbled(answer: Any, context: str) -> None:
    """Refuse an answer that a spreadsheet has replaced by an error, or has retyped, as it does 1.50 to 1.5."""
    if answer in _SPREADSHEET_ERRORS and answer not in context:
        raise ValueError(f"its answer is a spreadsheet's error, {answer}. Correct the cell, or empty it")
    if isinstance(answer, ExcelValue):
        as_whole_number = rf"(?<!\d)(?<!\d[.,]){re.escape(answer)}(?![.,]?\d| ?%)"
        if not re.search(as_whole_number, context):
            raise ValueError(
                f"its answer is the number or date {answer}, which is not in its context. Format it as text"
            )


def _with_plain_keys(answer: dict[str, Any]) -> dict[str, Any]:
    if "text" in answer:
        return answer
    return {normalize_name(key): value for key, value in answer.items()}
