"""The JSON Lines of the MRQA 2019 shared task."""

from pathlib import Path
from typing import Any

from subbench.core.example import Answer, Example
from subbench.core.text import normalized_words
from subbench.data.files import expecting, numbered_lines, parse_json


def read_mrqa(path: Path, language: str = "") -> list[Example]:
    """Examples are trained on their detected spans, and scored on their `answers`."""
    examples = []
    for number, line in numbered_lines(path):
        with expecting(f"line {number:,} of {path}", "JSON Lines in MRQA's layout: context, qas > detected_answers"):
            if "header" not in (passage := parse_json(line)):
                examples += [_example(passage["context"], question, language) for question in passage["qas"]]
    return examples


def _example(context: str, question: dict[str, Any], language: str) -> Example:
    spans = [
        _span(context, first, last, answer.get("text"))
        for answer in question["detected_answers"]
        for first, last in answer["char_spans"]
    ]
    if not isinstance(accepted := question["answers"], list):
        raise TypeError("its answers are no list")
    answers = tuple(spans or map(Answer, accepted))
    return Example(
        str(question["qid"]), context, question["question"], answers, language=language, accepted=tuple(accepted)
    )


def _span(context: str, first: int, last: int, text: str | None) -> Answer:
    """A span that misses its text is left for the data check to move, and to report."""
    held = context[first : last + 1] if 0 <= first <= last < len(context) else ""
    if text and (not held or (normalized_words(held) != normalized_words(text) and text in context)):
        return Answer(text, first)
    return Answer(held, first)
