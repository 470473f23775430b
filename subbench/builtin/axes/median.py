"""The paper's six median axes."""

from collections.abc import Callable
from functools import partial

from subbench.core.example import Example
from subbench.core.quantile_axis import QuantileAxis
from subbench.core.text import count_words, sentences_before, tokens_before


def _answer_length(example: Example) -> int | None:
    return count_words(example.answer.text, example.language) if example.answer else None


def _before_answer(count: Callable[[str, int, str], int]) -> Callable[[Example], int | None]:
    def measure(example: Example) -> int | None:
        answer = example.answer
        return (
            None if answer is None or answer.start is None else count(example.context, answer.start, example.language)
        )

    return measure


_length = partial(QuantileAxis, labels=("short", "long"), unit="words")
_position = partial(QuantileAxis, labels=("front", "back"))

MEDIAN_AXES = (
    _length("context_length", lambda e: count_words(e.context, e.language), summary="Words in the context."),
    _length("question_length", lambda e: count_words(e.question, e.language), summary="Words in the question."),
    _length("answer_length", _answer_length, summary="Words in the answer."),
    _position(
        "answer_position_char",
        _before_answer(lambda _context, start, _language: start),
        unit="characters before",
        summary="Characters before the answer.",
    ),
    _position(
        "answer_position_word",
        _before_answer(tokens_before),
        unit="tokens before",
        summary="Words and punctuation marks before the answer.",
    ),
    _position(
        "answer_position_sentence",
        _before_answer(sentences_before),
        unit="sentences before",
        summary="Sentences before the answer.",
    ),
)
