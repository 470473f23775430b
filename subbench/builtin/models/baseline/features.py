"""What the baseline sees of each token: its word and shape, its place, and how near the question's words lie."""

import re
from dataclasses import dataclass
from functools import lru_cache
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from subbench.builtin.axes.question_word import question_word
from subbench.core import text
from subbench.core.example import Example

WEIGHTS = 1 << 18
Ints = NDArray[np.int64]

_STEM = 5  # Letters that two words must share to count as one.
_ASKED_FOR = re.compile(r"\b(?:what|which|how many|how|whose) (?:(?:is|was|are|were|the|type of|kind of) )*(\w+)")
_DISTANCES = np.array([2, 3, 4, 6, 9, 14, 25])
_OFFSETS = np.array([1, 40, 80, 130, 190, 260, 350, 450, 600, 900, 1500])


@dataclass(frozen=True)
class Passage:
    """One row for each token, after a row 0 that stands for no answer."""

    starts: Ints
    ends: Ints
    words: Ints
    stems: Ints
    shapes: Ints
    sentences: Ints
    rarity: NDArray[np.float64]
    """How much it says that the question has this token too."""


@lru_cache(maxsize=1 << 16)
def _word(token: str) -> tuple[int, int, int, int]:
    """Its length, and hashes of itself, its stem and its shape."""
    lower = token.lower()
    if token[:1].isdigit():
        shape = "year" if len(token) == 4 and token.isdigit() else "number"
    elif token[:1].isalpha():
        shape = "Name" if token[0].isupper() else "short" if len(token) <= 3 else "word"
    else:
        shape = token
    return len(token), crc32(lower.encode()), crc32(lower[:_STEM].removesuffix("s").encode()), crc32(shape.encode())


@lru_cache(maxsize=1 << 13)
def passage(context: str, language: str) -> Passage:
    lengths, words, stems, shapes = np.array([_word(token) for token in ["", *text.tokens(context, language)]]).T
    ends = np.array([0, *text.token_ends(context, language)])
    sentences = np.searchsorted(text.sentence_ends(context, language), ends - lengths, "right") + 1
    sentences[0] = 0
    _, which, counts = np.unique(stems, return_inverse=True, return_counts=True)
    slight = (shapes == _word("the")[3]) | ((lengths == 1) & (not text.is_unspaced(language)))
    rarity = np.where(slight, 0.2, 1.0) / np.sqrt(counts[which])
    return Passage(ends - lengths, ends, words, stems, shapes, sentences, rarity)


def features(example: Example) -> NDArray[np.int32]:
    """[tokens, features]: for each, the row of the weights that it uses."""
    p = passage(example.context, example.language)
    count, places = len(p.stems), np.arange(len(p.stems))
    asked = [_word(token)[2] for token in text.tokens(example.question, example.language) if token[0].isalnum()] or [0]
    kind = crc32(question_word(example.question).encode())
    found = _ASKED_FOR.search(example.question.lower())
    topic = _word(found[1])[2] if found else kind

    matches = p.stems[:, None] == np.array(asked)
    shared = matches.any(1)
    weight = shared * p.rarity
    level = np.ceil(2 * weight).astype(np.int64)
    in_sentence = np.zeros((p.sentences[-1] + 1, len(asked)))
    rows, columns = matches.nonzero()
    in_sentence[p.sentences[rows], columns] = p.rarity[rows]
    support = in_sentence.sum(1)
    rank = np.minimum((support[:, None] < support).sum(1), 3)[p.sentences]
    share = (6 * support / (support.max() + 1e-9)).astype(np.int64)[p.sentences]
    coverage = (10 * support / len(asked)).astype(np.int64)[p.sentences]
    coverage[0] = -1 - coverage.max()
    total = np.concatenate([[0], weight.cumsum()])

    def before(reach: int) -> Ints:
        return _steps(total[:-1] - total[np.maximum(places - reach, 0)])

    def after(reach: int) -> Ints:
        return _steps(total[np.minimum(places + 1 + reach, count)] - total[1:])

    def left(values: Ints) -> Ints:
        return np.concatenate([[0], values[:-1]])

    def right(values: Ints) -> Ints:
        return np.concatenate([values[1:], [0]])

    marks = np.concatenate([[-99], places[weight > 0.3], [count + 99]])
    to_left = _DISTANCES.searchsorted(places - marks[marks.searchsorted(places) - 1], "right")
    to_right = _DISTANCES.searchsorted(marks[marks.searchsorted(places, "right")] - places, "right")
    role = 1 * (p.stems == topic) + 2 * matches[:, -1] + 4 * level
    groups: list[tuple[Ints | int, Ints | int]] = [
        (p.words, 0),
        (p.words, kind),
        (p.words, topic),
        (left(p.words), 0),
        (left(p.words), kind),
        (right(p.words), 0),
        (p.shapes, kind),
        (p.shapes, topic),
        (p.shapes, left(p.shapes)),
        (p.shapes, right(p.shapes)),
        (p.shapes, level),
        (role, left(role)),
        (role, right(role)),
        (left(left(role)), left(level)),
        (right(right(role)), right(level)),
        (rank, share),
        (coverage, 0),
        (before(4), after(4)),
        (before(10), 0),
        (after(10), 0),
        (to_left, 0),
        (to_right, 0),
        (_OFFSETS.searchsorted(p.starts, "right"), 0),
        (np.minimum(p.sentences, 6), 0),
    ]
    hashed = np.empty((len(groups), count), np.int64)
    for number, (first, second) in enumerate(groups):
        hashed[number] = first * 1_000_003 + second * 7_919 + number * 104_729_141
    return (hashed.T % (WEIGHTS - 5)).astype(np.int32)  # The largest prime that fits.


def _steps(weights: NDArray[np.float64]) -> Ints:
    return np.minimum(2 * weights + 0.5, 7).astype(np.int64)
