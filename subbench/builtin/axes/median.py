"""The paper's six median axes. Each cuts one measure of an example at its median in the training split."""

from functools import partial

from subbench.core.example import Example
from subbench.core.quantile_axis import QuantileAxis
from subbench.core.text import count_words, sentences_before, tokens_before


def _context_words(example: Example) -> int:
    return count_words(example.context, example.language)


def _question_words(example: Example) -> int:
    return count_words(example.question, example.language)


def _answer_words(example: Example) -> int | None:
    return count_words(example.answer.text, example.language) if example.answer else None


def _answer_start(example: Example) -> int | None:
    return example.answer.start if example.answer else None


def _tokens_before_answer(example: Example) -> int | None:
    start = _answer_start(example)
    return None if start is None else tokens_before(example.context, start, example.language)


def _sentences_before_answer(example: Example) -> int | None:
    start = _answer_start(example)
    return None if start is None else sentences_before(example.context, start, example.language)


_length_axis = partial(QuantileAxis, labels=("short", "long"), unit="words")
_position_axis = partial(QuantileAxis, labels=("front", "back"))

MEDIAN_AXES = (
    _length_axis("context_length", _context_words, summary="Words in the context.", phrase="on passages of {} words"),
    _length_axis("question_length", _question_words, summary="Words in the question.", phrase="of {} words"),
    _length_axis("answer_length", _answer_words, summary="Words in the answer.", phrase="with answers of {} words"),
    _position_axis(
        "answer_position_char",
        _answer_start,
        unit="characters before",
        summary="Characters before the answer.",
        phrase="with {} characters before the answer",
    ),
    _position_axis(
        "answer_position_word",
        _tokens_before_answer,
        unit="tokens before",
        summary="Words and punctuation marks before the answer.",
        phrase="with {} tokens before the answer",
    ),
    _position_axis(
        "answer_position_sentence",
        _sentences_before_answer,
        unit="sentences before",
        summary="Sentences before the answer.",
        phrase="with {} sentences before the answer",
    ),
)
