"""Finds an answer in its passage as whole words."""

import re
import unicodedata
from collections.abc import Iterator

from subbench.core.text import assumed_language, is_unspaced
from subbench.data.layouts.values import NO_NUMBER

_INSIDE_A_NUMBER = re.compile(r"(?<=\d)[.,]\d|(?<=\d[.,])\d")


def whole_word_starts(text: str, passage: str) -> Iterator[int]:
    """Where `text` occurs without cutting a word or a number: "art" is not in "start", nor "5" in "3.5"."""
    start = passage.find(text)
    while start >= 0:
        if _is_boundary(passage, start) and _is_boundary(passage, start + len(text)):
            yield start
        start = passage.find(text, start + 1)


def means_no_answer(text: str, passage: str) -> bool:
    """Whether `text` is R's NA or NumPy's nan for a missing value. Where it is a word of the passage, it is not."""
    marker = text.strip()
    if not marker or marker not in NO_NUMBER:
        return False
    return next(whole_word_starts(marker, passage), None) is None


def _is_boundary(passage: str, offset: int) -> bool:
    if offset in (0, len(passage)):
        return True
    if _INSIDE_A_NUMBER.match(passage, offset):
        return False
    return not (_continues_a_word(passage[offset - 1]) and _continues_a_word(passage[offset]))


def _continues_a_word(character: str) -> bool:
    """In a script without spaces, each character is a word of its own."""
    is_letter_mark_or_digit = unicodedata.category(character)[0] in "LMN"
    return is_letter_mark_or_digit and not is_unspaced(assumed_language(character))
