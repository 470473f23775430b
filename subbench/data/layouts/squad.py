"""The layouts that hold questions under their passage: SQuAD's, and that of the MRQA 2019 shared task."""

from collections.abc import Iterator
from typing import Any

from subbench.core.example import Answer, Example
from subbench.core.text import normalized_words
from subbench.data.formats.opening import PARSE_ERRORS, unreadable
from subbench.data.layouts.flat import answer_of, fields_of
from subbench.data.layouts.values import as_offset, as_switch, as_text

_OF_THE_LAYOUT = frozenset(
    ("title", "paragraphs", "context", "context_tokens", "qas", "id", "qid", "question", "question_tokens", "answers")
) | {"detected_answers", "plausible_answers", "is_impossible"}


def is_nested(record: dict[str, Any]) -> bool:
    return "paragraphs" in record or "qas" in record


def nested_examples(record: dict[str, Any], source: object, language: str, before: int) -> Iterator[Example]:
    """Of an article or a passage. Other keys become fields. `before` examples have been read already."""
    for passage in _listed(record, "paragraphs") if "paragraphs" in record else [record]:
        title = as_text(passage.get("title") or record.get("title") or "", "title")
        context, shared = as_text(passage["context"], "context"), _fields(record) | _fields(passage)
        for question in _listed(passage, "qas"):
            before += 1
            own_id = question.get("qid", question.get("id"))
            name = f"row-{before}" if own_id is None else as_text(own_id, "id")
            try:
                asked, fields = as_text(question["question"], "question"), shared | _fields(question)
                answers, accepted = _answers(question, context)
            except PARSE_ERRORS as error:
                raise unreadable(f"the question {name!a} in {source}", error, "") from error
            if _is_impossible(question):  # That tells it from a question which nobody labelled.
                fields["is_impossible"] = True
            yield Example(name, context, asked, answers, title, fields, language, accepted)


def _listed(record: dict[str, Any], key: str) -> list[Any]:
    if not isinstance(found := record[key], list):
        raise TypeError(f"its {key} are no list")
    return found


def _fields(record: dict[str, Any]) -> dict[str, Any]:
    return {} if record.keys() <= _OF_THE_LAYOUT else fields_of(record, [k for k in record if k not in _OF_THE_LAYOUT])


def _is_impossible(question: dict[str, Any]) -> bool:
    return "is_impossible" in question and as_switch(question["is_impossible"])


def _answers(question: dict[str, Any], context: str) -> tuple[tuple[Answer, ...], tuple[str, ...]]:
    """MRQA's examples are trained on their detected spans, and scored on their `answers`."""
    if _is_impossible(question):
        return (), ()
    answers = tuple([answer_of(answer) for answer in _listed(question, "answers")])
    if "detected_answers" not in question:
        return answers, ()
    spans = [
        _span(context, as_offset(first), as_offset(last), answer.get("text"))
        for answer in _listed(question, "detected_answers")
        for first, last in answer["char_spans"]
    ]
    return tuple(spans) or answers, tuple(answer.text for answer in answers)


def _span(context: str, first: int | None, last: int | None, text: Any) -> Answer:
    """Its end is inclusive. A span that misses its text is left for the data check to move, and to report."""
    held = context[first : last + 1] if first is not None and last is not None and last < len(context) else ""
    text = "" if text is None else as_text(text, "answer")
    if text and (not held or (normalized_words(held) != normalized_words(text) and text in context)):
        return Answer(text, first)
    return Answer(held, first)
