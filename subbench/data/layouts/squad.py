"""Reads the layouts that hold questions under their passage: SQuAD's, and that of the MRQA 2019 shared task."""

from collections.abc import Iterator
from typing import Any

from subbench.core.example import Answer, Example
from subbench.core.text import normalized_words
from subbench.data.formats.opening import PARSE_ERRORS, unreadable_error
from subbench.data.layouts.answers import read_answer
from subbench.data.layouts.flat import read_fields
from subbench.data.layouts.values import as_boolean, as_context, as_offset, as_text

_SQUAD_KEYS = {"title", "paragraphs", "context", "qas", "id", "question", "answers"}
_SQUAD_2_KEYS = {"plausible_answers", "is_impossible"}
_MRQA_KEYS = {"qid", "context_tokens", "question_tokens", "detected_answers"}
_KNOWN_KEYS = frozenset(_SQUAD_KEYS | _SQUAD_2_KEYS | _MRQA_KEYS)


def is_nested(record: dict[str, Any]) -> bool:
    """Tell whether a record is an article or a passage with its questions."""
    return "paragraphs" in record or "qas" in record


def read_nested_examples(record: dict[str, Any], source: object, language: str, count: int) -> Iterator[Example]:
    """Yield the examples of an article or a passage, which follow `count` others. Unknown keys become fields."""
    passages = _get_list(record, "paragraphs") if "paragraphs" in record else [record]
    for passage in passages:
        title = as_text(passage.get("title") or record.get("title") or "", "title")
        passage_text = as_text(passage["context"], "context")
        passage_fields = _read_unknown_keys(record) | _read_unknown_keys(passage)
        for entry in _get_list(passage, "qas"):
            count += 1
            stated_id = entry.get("qid", entry.get("id"))
            example_id = f"row-{count}" if stated_id is None else as_text(stated_id, "id")
            is_impossible = as_boolean(entry["is_impossible"]) if "is_impossible" in entry else None
            try:
                context = as_context(passage_text)
                question = as_text(entry["question"], "question")
                fields = passage_fields | _read_unknown_keys(entry)
                answers, accepted = ((), ()) if is_impossible else _read_answers(entry, context)
            except PARSE_ERRORS as error:
                raise unreadable_error(f"the question {example_id!a} in {source}", error) from error
            if not answers and is_impossible is not None:
                fields["is_impossible"] = is_impossible  # This tells an unanswerable question from an unlabelled one.
            yield Example(example_id, context, question, answers, title, fields, language, accepted)


def _get_list(record: dict[str, Any], key: str) -> list[Any]:
    items = record[key]
    if not isinstance(items, list):
        raise TypeError(f"its {key} are no list")
    return items


def _read_unknown_keys(record: dict[str, Any]) -> dict[str, Any]:
    if record.keys() <= _KNOWN_KEYS:
        return {}
    return read_fields(record, [key for key in record if key not in _KNOWN_KEYS])


def _read_answers(entry: dict[str, Any], context: str) -> tuple[tuple[Answer, ...], tuple[str, ...]]:
    """Return the answers to train on, and the texts to score against if those are others, as they are in MRQA."""
    answers = [read_answer(answer) for answer in _get_list(entry, "answers")]
    if "detected_answers" not in entry:
        return tuple([answer for answer in answers if answer.text.strip()]), ()
    spans = []
    for detected in _get_list(entry, "detected_answers"):
        for first, last in detected["char_spans"]:
            spans.append(_read_span(context, as_offset(first), as_offset(last), detected.get("text")))
    return tuple(spans or answers), tuple(answer.text for answer in answers)


def _read_span(context: str, first: int | None, last: int | None, stated_text: Any) -> Answer:
    """Read a span whose end is inclusive. One that misses its text is left for the data check to move and report."""
    span_text = ""
    if first is not None and last is not None and last < len(context):
        span_text = context[first : last + 1]
    text = "" if stated_text is None else as_text(stated_text, "answer")
    if not text:
        return Answer(span_text, first)
    misses_text = not span_text or (normalized_words(span_text) != normalized_words(text) and text in context)
    return Answer(text if misses_text else span_text, first)
