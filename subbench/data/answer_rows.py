"""Merges the rows of a table that has one row for each gold answer."""

from collections.abc import Sequence
from dataclasses import replace

from subbench.core.example import Example
from subbench.data.checks import count_with_ids
from subbench.data.layouts.values import NO_VALUE


def merge_answer_rows(examples: Sequence[Example], name: str) -> tuple[list[Example], list[str]]:
    """Make one example of the rows that have the same id, passage and question, and return a notice of how many.

    It has the answers of all those rows, and the title and the extra fields of the first.
    """
    if len({example.id for example in examples}) == len(examples):
        return list(examples), []
    rows_by_question: dict[object, list[Example]] = {}
    for index, example in enumerate(examples):
        has_id = example.id.strip() not in NO_VALUE
        key = (example.id, example.context, example.question) if has_id else index
        rows_by_question.setdefault(key, []).append(example)

    merged_examples = [_merge_rows(rows) for rows in rows_by_question.values()]
    repeated = [rows for rows in rows_by_question.values() if len(rows) > 1]
    if not repeated:
        return merged_examples, []
    finding = (
        f"examples were merged from {sum(map(len, repeated)):,} rows with the same id, passage and question, "
        "and have all their answers"
    )
    return merged_examples, [f"{name}: {count_with_ids([rows[0].id for rows in repeated], finding)}"]


def _merge_rows(rows: Sequence[Example]) -> Example:
    if len(rows) == 1:
        return rows[0]
    answers = tuple(answer for row in rows for answer in row.answers)
    accepted: tuple[str, ...] = ()
    if any(row.accepted for row in rows):
        accepted = tuple(dict.fromkeys(gold for row in rows for gold in row.golds))
    return replace(rows[0], answers=answers, accepted=accepted)
