"""Computes what the baseline sees of each token: its word and shape, its place, and how near the question's words lie.

A feature is a pair of integers for each token. It is hashed to a row of the weights.
"""

import re
from dataclasses import dataclass
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from subbench.builtin.axes.question_word import find_question_word
from subbench.builtin.models.baseline.tokens import Ints, Passage, describe_token, tokenize_passage
from subbench.core import text
from subbench.core.example import Example

WEIGHT_COUNT = 1 << 18
_LARGEST_PRIME_THAT_FITS = WEIGHT_COUNT - 5

_TOPIC = re.compile(r"\b(?:what|which|how many|how|whose) (?:(?:is|was|are|were|the|type of|kind of) )*(\w+)")
_DISTANCE_BINS = np.array([2, 3, 4, 6, 9, 14, 25])  # In tokens.
_OFFSET_BINS = np.array([1, 40, 80, 130, 190, 260, 350, 450, 600, 900, 1500])  # In characters.
_STRONG_MATCH = 0.3
_FAR_AWAY = 99

Feature = tuple[Ints, Ints | int]


@dataclass(frozen=True)
class _Question:
    """What is known of a question, as hashes."""

    stems: list[int]
    question_word: int
    topic: int
    """The stem of "city" in "What is the city ...?", or else the question word."""


@dataclass(frozen=True)
class _Matches:
    """Which of a passage's tokens the question has too."""

    by_stem: NDArray[np.bool_]
    """[passage tokens, question tokens]: true where the two have the same stem."""
    strength: NDArray[np.float64]
    """For each token, its rarity if the question has it, and else 0."""
    level: Ints
    """The strength as 0, 1 or 2."""


def compute_features(example: Example) -> NDArray[np.int32]:
    """Return the row of the weights that each feature of each token uses, in the shape [tokens, features]."""
    passage = tokenize_passage(example.context, example.language)
    question = _read_question(example)
    matches = _find_matches(passage, question)
    # A feature's place in this list is part of its hash, so another order gives other predictions.
    features = [
        *_word_features(passage, question),
        *_shape_features(passage, question, matches),
        *_neighbour_features(passage, question, matches),
        *_sentence_features(passage, matches),
        *_nearby_match_features(matches),
        *_distance_features(matches),
        *_position_features(passage),
    ]
    hashes = np.empty((len(features), len(passage.stems)), np.int64)
    for number, (first, second) in enumerate(features):
        hashes[number] = first * 1_000_003 + second * 7_919 + number * 104_729_141
    return (hashes.T % _LARGEST_PRIME_THAT_FITS).astype(np.int32)


def _read_question(example: Example) -> _Question:
    tokens = text.tokens(example.question, example.language)
    stems = [describe_token(token).stem for token in tokens if token[0].isalnum()]
    question_word = crc32(find_question_word(example.question).encode())
    topic_match = _TOPIC.search(example.question.lower())
    topic = describe_token(topic_match[1]).stem if topic_match else question_word
    return _Question(stems or [0], question_word, topic)


def _find_matches(passage: Passage, question: _Question) -> _Matches:
    by_stem = passage.stems[:, None] == np.array(question.stems)
    strength = by_stem.any(1) * passage.rarity
    return _Matches(by_stem, strength, level=np.ceil(2 * strength).astype(np.int64))


def _word_features(passage: Passage, question: _Question) -> list[Feature]:
    previous_words = _previous(passage.words)
    return [
        (passage.words, 0),
        (passage.words, question.question_word),
        (passage.words, question.topic),
        (previous_words, 0),
        (previous_words, question.question_word),
        (_following(passage.words), 0),
    ]


def _shape_features(passage: Passage, question: _Question, matches: _Matches) -> list[Feature]:
    return [
        (passage.shapes, question.question_word),
        (passage.shapes, question.topic),
        (passage.shapes, _previous(passage.shapes)),
        (passage.shapes, _following(passage.shapes)),
        (passage.shapes, matches.level),
    ]


def _neighbour_features(passage: Passage, question: _Question, matches: _Matches) -> list[Feature]:
    """Describe the part that a token, and the two on either side of it, play in the question."""
    is_topic = passage.stems == question.topic
    ends_question = matches.by_stem[:, -1]
    role = 1 * is_topic + 2 * ends_question + 4 * matches.level
    return [
        (role, _previous(role)),
        (role, _following(role)),
        (_previous(_previous(role)), _previous(matches.level)),
        (_following(_following(role)), _following(matches.level)),
    ]


def _sentence_features(passage: Passage, matches: _Matches) -> list[Feature]:
    """Describe how much of the question a token's sentence has, beside the other sentences and by itself."""
    question_length = matches.by_stem.shape[1]
    rarity_by_sentence = np.zeros((passage.sentences[-1] + 1, question_length))
    passage_tokens, question_tokens = matches.by_stem.nonzero()
    rarity_by_sentence[passage.sentences[passage_tokens], question_tokens] = passage.rarity[passage_tokens]
    support = rarity_by_sentence.sum(1)

    better_sentences = (support[:, None] < support).sum(1)
    rank = np.minimum(better_sentences, 3)[passage.sentences]
    share_of_best = (6 * support / (support.max() + 1e-9)).astype(np.int64)[passage.sentences]
    coverage = (10 * support / question_length).astype(np.int64)[passage.sentences]
    coverage[0] = -1 - coverage.max()  # The row of no answer sees how well the best sentence does.
    return [(rank, share_of_best), (coverage, 0)]


def _nearby_match_features(matches: _Matches) -> list[Feature]:
    """Describe how much of the question lies just before and just after a token."""
    token_count = len(matches.strength)
    positions = np.arange(token_count)
    running_total = np.concatenate([[0], matches.strength.cumsum()])

    def strength_before(reach: int) -> Ints:
        return _round_strength(running_total[:-1] - running_total[np.maximum(positions - reach, 0)])

    def strength_after(reach: int) -> Ints:
        return _round_strength(running_total[np.minimum(positions + 1 + reach, token_count)] - running_total[1:])

    return [(strength_before(4), strength_after(4)), (strength_before(10), 0), (strength_after(10), 0)]


def _distance_features(matches: _Matches) -> list[Feature]:
    """Describe how far it is to the nearest strong match on either side."""
    token_count = len(matches.strength)
    positions = np.arange(token_count)
    strong = np.concatenate([[-_FAR_AWAY], positions[matches.strength > _STRONG_MATCH], [token_count + _FAR_AWAY]])
    distance_back = positions - strong[strong.searchsorted(positions) - 1]
    distance_ahead = strong[strong.searchsorted(positions, "right")] - positions
    return [
        (_DISTANCE_BINS.searchsorted(distance_back, "right"), 0),
        (_DISTANCE_BINS.searchsorted(distance_ahead, "right"), 0),
    ]


def _position_features(passage: Passage) -> list[Feature]:
    return [(_OFFSET_BINS.searchsorted(passage.starts, "right"), 0), (np.minimum(passage.sentences, 6), 0)]


def _previous(values: Ints) -> Ints:
    return np.concatenate([[0], values[:-1]])


def _following(values: Ints) -> Ints:
    return np.concatenate([values[1:], [0]])


def _round_strength(strength: NDArray[np.float64]) -> Ints:
    """Return it in halves, from 0 to 7."""
    return np.minimum(2 * strength + 0.5, 7).astype(np.int64)
