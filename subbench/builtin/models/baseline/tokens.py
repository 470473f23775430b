"""Splits a context into tokens, and describes each one without regard to any question.

Words, stems and shapes are held as hashes.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from subbench.core import text

Ints = NDArray[np.int64]

_STEM_LETTERS = 5  # Two words that share so many first letters count as one.


class Token(NamedTuple):
    length: int
    word: int
    stem: int
    shape: int


@dataclass(frozen=True)
class Passage:
    """A context's tokens. Each array has a row for each token, after a row 0 that stands for no answer."""

    starts: Ints
    ends: Ints
    words: Ints
    stems: Ints
    shapes: Ints
    sentences: Ints
    """The number of each token's sentence, counted from 1."""
    rarity: NDArray[np.float64]
    """How much it means if the question has this token too."""


@lru_cache(maxsize=1 << 16)
def describe_token(token: str) -> Token:
    word = token.lower()
    stem = word[:_STEM_LETTERS].removesuffix("s")
    return Token(len(token), crc32(word.encode()), crc32(stem.encode()), crc32(_shape(token).encode()))


@lru_cache(maxsize=1 << 13)
def tokenize_passage(context: str, language: str) -> Passage:
    tokens = [describe_token(token) for token in ["", *text.tokens(context, language)]]
    lengths, words, stems, shapes = np.array(tokens).T
    ends = np.array([0, *text.token_ends(context, language)])
    starts = ends - lengths
    sentences = np.searchsorted(text.sentence_ends(context, language), starts, "right") + 1
    sentences[0] = 0

    means_little = shapes == describe_token("the").shape
    if not text.is_unspaced(language):
        means_little |= lengths == 1
    _, stem_numbers, stem_counts = np.unique(stems, return_inverse=True, return_counts=True)
    rarity = np.where(means_little, 0.2, 1.0) / np.sqrt(stem_counts[stem_numbers])
    return Passage(starts, ends, words, stems, shapes, sentences, rarity)


def _shape(token: str) -> str:
    """Return the kind of a number or a word. Any other token is a kind of its own."""
    first_character = token[:1]
    if first_character.isdigit():
        return "year" if len(token) == 4 and token.isdigit() else "number"
    if not first_character.isalpha():
        return token
    if first_character.isupper():
        return "Name"
    return "short" if len(token) <= 3 else "word"
