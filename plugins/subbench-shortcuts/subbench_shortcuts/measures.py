"""Measures how much of a question, or of an answer, can be found by matching words."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple
from unicodedata import normalize

from subbench import Answer, Example, text

# A passage has these wherever its answer lies.
_FUNCTION_WORDS = frozenset(
    """a an the this that these those its his her their it he she they of in on at to for from by with as into
    and or but not is are was were be been do does did has have had can could will would
    what which who whom whose when where why how many much""".split()  # noqa: SIM905
)


class _Word(NamedTuple):
    """A word as it is compared, in lower case and without "'s", and its place in the text."""

    form: str
    start: int
    end: int


@lru_cache(maxsize=64)  # A passage's questions come one after another.
def _find_words(passage: str, language: str) -> list[_Word]:
    words = []
    for previous_end, end in pairwise([0, *text.token_ends(passage, language)]):
        token = passage[previous_end:end].lstrip()
        if token[0].isalnum():
            form = normalize("NFC", token.lower()).removesuffix("'s").removesuffix("’s")
            words.append(_Word(form, end - len(token), end))
    return words


def _distinct_words(passage: str, language: str) -> set[str]:
    return {word.form for word in _find_words(passage, language)}


def question_overlap(example: Example) -> float | None:
    """Return the percentage of the question's distinct words that are in the context."""
    question_words = _distinct_words(example.question, example.language)
    if not question_words:
        return None
    shared_words = question_words & _distinct_words(example.context, example.language)
    return 100 * len(shared_words) / len(question_words)


def answer_distance(example: Example) -> int | None:
    """Count the words between the answer and the nearest content word of the question that lies outside it.

    If the context has no such word, nothing leads to the answer: that counts as the context's whole length.
    """
    answer = example.answer
    if answer is None or answer.start is None:
        return None
    question_words = _distinct_words(example.question, example.language)
    if example.language == "en":
        question_words -= _FUNCTION_WORDS
    context_words = _find_words(example.context, example.language)
    answer_end = answer.start + len(answer.text)
    words_leftwards = [word.form for word in reversed(context_words) if word.end <= answer.start]
    words_rightwards = [word.form for word in context_words if word.start >= answer_end]

    def count_until_match(words: Sequence[str]) -> int:
        for distance, word in enumerate(words):
            if word in question_words:
                return distance
        return len(context_words)

    return min(count_until_match(words_leftwards), count_until_match(words_rightwards))


def contains(prediction: Answer, example: Example) -> float:
    """Score 100 if the prediction has a gold answer's words in a row, compared as for exact match.

    For a question with no answer, only silence is right.
    """
    predicted_words = text.normalized_words(prediction.text, example.language)
    normalized_golds = [text.normalized_words(gold, example.language) for gold in example.golds]
    golds = [gold for gold in normalized_golds if gold]
    if not golds:
        return 0.0 if predicted_words else 100.0
    return 100.0 if any(_has_run(predicted_words, gold) for gold in golds) else 0.0


def _has_run(words: tuple[str, ...], run: tuple[str, ...]) -> bool:
    return any(words[start : start + len(run)] == run for start in range(len(words)))
