"""Scores every span of some examples, and gives the gradient of those scores.

Each feature has three weights: for a token that starts a span, ends it, or lies inside it. A span's score is the sum
of those weights and one more for its length. Scores have the shape [first token, further tokens in the span].
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy.sparse import csr_array

from subbench.builtin.models.baseline.features import WEIGHT_COUNT
from subbench.builtin.models.baseline.tokens import Ints

Floats = NDArray[np.float32]

_INSIDE_FACTOR = 0.3  # A span has many tokens inside it, so each counts for less than its ends.
_IMPOSSIBLE = -1e30


@dataclass(frozen=True)
class Weights:
    """The baseline's parameters, or any other array of their shape."""

    features: Floats
    """[feature rows, 3]: for the start, the end and the inside of a span."""
    lengths: Floats
    """One for each length of span, up to the longest that is allowed."""


@dataclass(frozen=True)
class TokenBatch:
    """The features of some examples' tokens, end to end."""

    weight_rows: Ints
    """The rows of the weights that these tokens use."""
    feature_matrix: csr_array
    """It has a row for each token, and a column for each of `weight_rows`."""
    bounds: Ints
    """Example `i` is the tokens from `bounds[i]` up to `bounds[i + 1]`."""

    @classmethod
    def from_features(cls, features_by_example: Sequence[NDArray[np.int32]]) -> Self:
        features = np.concatenate(features_by_example)
        token_count, features_per_token = features.shape
        # This does the work of `np.unique`, without its sort.
        is_used = np.zeros(WEIGHT_COUNT, bool)
        is_used[features] = True
        weight_rows = np.flatnonzero(is_used)
        column_of_weight_row = np.empty(WEIGHT_COUNT, np.int32)
        column_of_weight_row[weight_rows] = np.arange(len(weight_rows))

        ones = np.ones(features.size, np.float32)
        columns = column_of_weight_row[features].ravel()
        row_starts = np.arange(0, features.size + 1, features_per_token, dtype=np.int32)
        feature_matrix = csr_array((ones, columns, row_starts), shape=(token_count, len(weight_rows)))
        return cls(weight_rows, feature_matrix, bounds=np.cumsum([0, *map(len, features_by_example)]))

    def split_by_example(self, scores: Floats) -> list[Floats]:
        """Return a view of each example's part of `scores`."""
        return [scores[start:stop] for start, stop in pairwise(self.bounds)]


def score_spans(batch: TokenBatch, weights: Weights, abstain: bool) -> Floats:
    """Return the score of every span. An example's token 0 alone is no answer, which only `abstain` allows."""
    longest = len(weights.lengths)
    as_start, as_end, as_inside = (batch.feature_matrix @ weights.features[batch.weight_rows]).T
    # The sum over a span's inside is the difference of two running totals, one at each of its ends.
    running_inside = _INSIDE_FACTOR * as_inside.cumsum(dtype=np.float64)
    opening = (as_start - running_inside + _INSIDE_FACTOR * as_inside).astype(np.float32)
    closing = np.pad((as_end + running_inside).astype(np.float32), (0, longest - 1))
    scores: Floats = opening[:, None] + sliding_window_view(closing, longest) + weights.lengths

    example_ends = np.repeat(batch.bounds[1:], np.diff(batch.bounds))
    longest_from_token = example_ends - np.arange(len(as_start))
    longest_from_token[batch.bounds[:-1]] = 1 if abstain else 0
    scores[np.arange(longest) >= longest_from_token[:, None]] = _IMPOSSIBLE
    return scores


def backpropagate(batch: TokenBatch, score_gradient: Floats) -> Weights:
    """Turn the gradient of the spans' scores into that of the weights, for the batch's `weight_rows` only."""
    token_count, longest = score_gradient.shape
    as_start = score_gradient.sum(1)
    as_end = np.zeros(token_count + longest, np.float32)
    for further_tokens in range(longest):
        as_end[further_tokens : further_tokens + token_count] += score_gradient[:, further_tokens]
    as_end = as_end[:token_count]
    # A token is inside the spans that have started by then, less those that ended before it.
    as_inside = _INSIDE_FACTOR * ((as_start - as_end).cumsum() + as_end)
    token_gradient = np.stack([as_start, as_end, as_inside], axis=1)
    return Weights(features=batch.feature_matrix.T @ token_gradient, lengths=score_gradient.sum(0))
