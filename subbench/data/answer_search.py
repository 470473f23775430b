"""Finds an answer in its passage."""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import accumulate, chain, islice

from subbench.core.example import Answer
from subbench.core.text import assumed_language, is_unspaced
from subbench.data.layouts.values import NO_NUMBER

_INSIDE_A_NUMBER = re.compile(r"(?<=\d)[.,]\d|(?<=\d[.,])\d")


def locate_answer(answer: Answer, passage: str) -> Answer:
    """Return the span of the passage that an answer stands for, or the answer with no start if there is none.

    The span's text differs from the answer's if the passage has it in another case, spacing or Unicode form.
    """
    text = answer.text if answer.text in passage else answer.text.strip()
    if not text.strip():
        span = None
    elif answer.start is None or answer.start < 0:
        span = _find_first_span(text, passage)
    else:
        span = _find_nearest_span(text, passage, answer.start)
    return span or Answer(answer.text)


def is_ambiguous(text: str, passage: str) -> bool:
    """Tell whether a text occurs several times. Occurrences inside other words count only if there are no others."""
    whole_word_count = len(list(islice(_find_whole_words(text, passage), 2)))
    return (whole_word_count or passage.count(text)) > 1


def means_no_answer(text: str, passage: str) -> bool:
    """Tell whether a text is R's NA or NumPy's nan for a missing value. If it is a word of the passage, it is not."""
    marker = text.strip()
    if not marker or marker not in NO_NUMBER:
        return False
    return not any(_find_whole_words(marker, passage))


def _find_first_span(text: str, passage: str) -> Answer | None:
    """Prefer whole words as they are written, then whole words in another spelling, then a part of a word."""
    respelt_words = (span for span in _find_in_any_spelling(text, passage) if _is_whole_words(span, passage))
    spans = chain(_find_whole_words(text, passage), respelt_words, _find_as_written(text, passage))
    return next(spans, None)


def _find_nearest_span(text: str, passage: str, offset: int) -> Answer | None:
    """Prefer a span at the offset, then the nearest one as it is written, then the nearest in another spelling."""
    offset = min(offset, len(passage) * 2)
    readings = _read_offset_each_way(offset, passage)
    for start in readings:
        if passage.startswith(text, start):
            return Answer(text, start)
    respelt_spans = list(_find_in_any_spelling(text, passage))
    for span in respelt_spans:
        if span.start in readings:
            return span
    spans = list(_find_as_written(text, passage)) or [span for span in respelt_spans if _is_whole_words(span, passage)]
    return min(spans, key=lambda span: abs((span.start or 0) - offset), default=None)


def _read_offset_each_way(offset: int, passage: str) -> tuple[int, int, int]:
    """Browsers count UTF-16 units, and a file that Windows saved again has two characters for each line end."""
    by_utf_16_units = len(passage.encode("utf-16-le")[: 2 * offset].decode("utf-16-le", "ignore"))
    by_short_line_ends = offset + passage.replace("\r\n", "\0").count("\0", 0, offset)
    return offset, by_utf_16_units, by_short_line_ends


def _find_starts(text: str, passage: str) -> Iterator[int]:
    start = passage.find(text)
    while start >= 0:
        yield start
        start = passage.find(text, start + 1)


def _find_as_written(text: str, passage: str) -> Iterator[Answer]:
    return (Answer(text, start) for start in _find_starts(text, passage))


def _find_whole_words(text: str, passage: str) -> Iterator[Answer]:
    return (span for span in _find_as_written(text, passage) if _is_whole_words(span, passage))


def _find_in_any_spelling(text: str, passage: str) -> Iterator[Answer]:
    """Yield the passage's spans that are `text` but for letter case, spacing and Unicode form."""
    folded_text = "".join(map(_fold_character, text))
    if not folded_text:
        return
    for folded_start in _find_starts(folded_text, _fold_passage(passage)):
        offsets = _folded_offsets(passage)
        folded_end = folded_start + len(folded_text)
        start = bisect_right(offsets, folded_start) - 1
        end = bisect_left(offsets, folded_end)
        # One character can fold to several, as "ß" does, and a span can't hold a part of one.
        if offsets[start] == folded_start and offsets[end] == folded_end:
            yield Answer(passage[start:end], start)


@lru_cache(maxsize=1)  # A passage's questions usually follow one another.
def _fold_passage(passage: str) -> str:
    return "".join(map(_fold_character, passage))


@lru_cache(maxsize=1)
def _folded_offsets(passage: str) -> list[int]:
    """Return what each offset of the passage becomes when it is folded."""
    return list(accumulate(map(len, map(_fold_character, passage)), initial=0))


@cache
def _fold_character(character: str) -> str:
    """Return what all forms and cases of a character have in common. For a space or an invisible one, that is ""."""
    if character.isspace() or unicodedata.category(character) == "Cf":
        return ""
    return unicodedata.normalize("NFKD", character).casefold()


def _is_whole_words(span: Answer, passage: str) -> bool:
    """Tell whether a span cuts no word or number: "art" in "start" does, and so does "5" in "3.5"."""
    start = span.start or 0
    return _is_boundary(passage, start) and _is_boundary(passage, start + len(span.text))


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
