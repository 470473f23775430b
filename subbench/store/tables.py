"""The columns of a store's tables. Facts hold no text of the dataset, so they can be published without it."""

import json
from collections.abc import Hashable, Iterable, Sequence
from functools import cache
from typing import Any

from subbench.core.example import Answer, Example, Missing
from subbench.core.text import count_words
from subbench.data.near_duplicates import bare_text

TableData = dict[str, Sequence[Any]]
FACTS = {"cells": ("words", "start"), "tests": ("document", "passage", "context_characters", "words", "start")}
_PLAIN = ("id", "title", "context", "question", "language")


def facts_table(examples: Sequence[Example]) -> TableData:
    """Describe a test set. An example with no title has no document. `words` and `start` are its first answer's."""
    bare = cache(bare_text)
    documents = number_values(bare(example.title) for example in examples)
    return {
        "document": [number if example.title else None for number, example in zip(documents, examples, strict=True)],
        "passage": number_values(bare(example.context) for example in examples),
        "context_characters": [len(example.context) for example in examples],
        **prediction_facts([example.answer or Answer("") for example in examples], examples),
    }


def text_table(examples: Sequence[Example]) -> TableData:
    return {
        **{name: [getattr(example, name) for example in examples] for name in _PLAIN},
        "answers": [[answer.text for answer in example.answers] for example in examples],
        "answer_starts": [[answer.start for answer in example.answers] for example in examples],
        "accepted": [list(example.accepted) for example in examples],
        "fields": [json.dumps(dict(example.fields), default=str) for example in examples],
    }


def examples_from_table(rows: Iterable[dict[str, Any]]) -> list[Example]:
    """Make examples of the rows that `text_table` gave."""
    return [
        Example(
            **{name: row[name] for name in _PLAIN},
            answers=tuple(map(Answer, row["answers"], row["answer_starts"])),
            accepted=tuple(row["accepted"]),
            fields=json.loads(row["fields"]),
        )
        for row in rows
    ]


def prediction_facts(predictions: Sequence[Answer], examples: Sequence[Example]) -> TableData:
    pairs = zip(predictions, examples, strict=True)
    return {
        "words": [count_words(answer.text, example.language) for answer, example in pairs],
        "start": [answer.start for answer in predictions],
    }


def prediction_text(predictions: Sequence[Answer]) -> TableData:
    return {"prediction": [None if isinstance(answer, Missing) else answer.text for answer in predictions]}


def number_values(values: Iterable[Hashable]) -> list[int]:
    """Give equal values the same number, counting from 0."""
    numbers: dict[Hashable, int] = {}
    return [numbers.setdefault(value, len(numbers)) for value in values]
