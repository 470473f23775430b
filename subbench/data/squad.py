"""SQuAD's two layouts: the nested JSON file, and the hub's flat records."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from subbench.core.example import Answer, Example
from subbench.data.files import expecting, parse_json, read_text

_COLUMNS = ("id", "title", "context", "question", "answers")


def read_squad(path: Path, language: str = "") -> list[Example]:
    """The examples of a SQuAD 1.1 or 2.0 JSON file."""
    with expecting(path, "JSON in SQuAD's layout: data > paragraphs > qas > answers"):
        return [
            Example(
                str(question["id"]),
                paragraph["context"],
                question["question"],
                ()
                if question.get("is_impossible")
                else tuple([Answer(answer["text"], answer.get("answer_start")) for answer in question["answers"]]),
                article.get("title") or "",
                language=language,
            )
            for article in parse_json(read_text(path))["data"]
            for paragraph in article["paragraphs"]
            for question in paragraph["qas"]
        ]


def from_records(records: Iterable[Mapping[str, Any]], source: str, language: str = "") -> list[Example]:
    """Other columns become the examples' `fields`."""
    contexts: dict[str, str] = {}  # Questions on one passage share one string.
    with expecting(source, "in SQuAD's layout: id, context, question, answers{text[], answer_start[]}"):
        return [
            Example(
                str(record["id"]),
                contexts.setdefault(record["context"], record["context"]),
                record["question"],
                tuple(
                    Answer(*pair)
                    for pair in zip(record["answers"]["text"], record["answers"]["answer_start"], strict=True)
                ),
                record.get("title") or "",
                {name: value for name, value in record.items() if name not in _COLUMNS},
                language,
            )
            for record in records
        ]


def to_record(example: Example) -> dict[str, Any]:
    """An answer that is not in the context starts at -1. So does one that is only accepted in scoring."""
    answers = [*example.answers]
    answers += [Answer(text) for text in example.accepted if all(text != answer.text for answer in example.answers)]
    return {
        **{name: getattr(example, name) for name in _COLUMNS[:-1]},
        "answers": {
            "text": [answer.text for answer in answers],
            "answer_start": [-1 if answer.start is None else answer.start for answer in answers],
        },
    }
