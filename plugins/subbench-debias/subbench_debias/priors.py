"""Fits models that see only where a span lies, or only how long it is, on one cell's sample."""

from collections.abc import Mapping, Sequence

import numpy as np
import torch
from numpy.typing import NDArray

from subbench import text
from subbench.training import Window
from subbench_debias.softmax import Choice, fit_softmax

Ints = NDArray[np.int64]
Floats = NDArray[np.float32]

_UNIT_COUNT = 3  # A position is measured in characters, words and sentences.
_QUANTILE_BINS = 12
_BINS_PER_UNIT = _QUANTILE_BINS + 2  # One more lies before every answer, and one after.


def fit_position_prior(windows: Sequence[Window]) -> dict[Window, Floats]:
    """Return the log-odds, beyond an even chance, that an answer starts and ends at each token of each window.

    It adds a weight each for the characters, words and sentences before a token, so it serves all position axes.
    Tokens outside the context get zero, so the chance of no answer stays what it was.
    """
    priors = {window: np.zeros((len(window), 2), np.float32) for window in windows}
    gold_spans = _find_gold_spans(windows)
    if not gold_spans:
        return priors
    positions = {window: _measure_positions(window) for window in windows}
    for side in (0, 1):  # The start, then the end.
        gold_tokens = {window: span[side] for window, span in gold_spans.items()}
        for window, scores in _fit_token_scores(positions, gold_tokens).items():
            if len(scores):
                even_chance = np.logaddexp.reduce(scores) - np.log(len(scores))
                priors[window][window.context_start : window.context_start + len(scores), side] = scores - even_chance
    return priors


def fit_length_prior(windows: Sequence[Window], longest: int) -> Floats:
    """Return the log-odds of a span of each length, from 1 to `longest` words, beyond those of the likeliest."""
    one_weight_for_each_length = torch.arange(longest)[:, None]
    choices = []
    for window, gold_span in _find_gold_spans(windows).items():
        length_classes = span_length_classes(window, longest)
        valid_spans = np.triu_indices(len(length_classes))
        span_counts = torch.from_numpy(np.bincount(length_classes[valid_spans], minlength=longest))
        choices.append(Choice(one_weight_for_each_length, span_counts.log(), gold=int(length_classes[gold_span])))
    if not choices:
        return np.zeros(longest, np.float32)
    weights = fit_softmax(choices, longest)
    return np.asarray(weights - weights.max(), np.float32)


def span_length_classes(window: Window, longest: int) -> Ints:
    """Return each span's words less one, in the shape [first token, last token]. Longer spans count as `longest`."""
    context = window.example.context
    starts = _token_starts(window)
    is_unspaced = text.is_unspaced(window.example.language)
    may_open_word = np.array([is_unspaced or context[start - 1 : start].isspace() for start in starts], bool)
    has_new_start = np.diff(starts, prepend=-1) > 0
    word_numbers = np.cumsum(may_open_word & has_new_start)
    return np.asarray(np.clip(word_numbers - word_numbers[:, None], 0, longest - 1), np.int64)


def _find_gold_spans(windows: Sequence[Window]) -> dict[Window, tuple[int, int]]:
    """Return the answer's first and last token, counted from the context's first, for each window that holds it."""
    return {
        window: (window.answer[0] - window.context_start, window.answer[1] - window.context_start)
        for window in windows
        if window.answer
    }


def _fit_token_scores(positions: Mapping[Window, Ints], gold_tokens: Mapping[Window, int]) -> dict[Window, Floats]:
    """Fit a weight to each bin of each unit, and return the sum of each context token's weights."""
    gold_positions = np.array([positions[window][token] for window, token in gold_tokens.items()])
    edges_by_unit = [_choose_bin_edges(unit_positions) for unit_positions in gold_positions.T]
    bins = {window: _assign_bins(token_positions, edges_by_unit) for window, token_positions in positions.items()}
    choices = [
        Choice(torch.from_numpy(bins[window]), log_counts=torch.zeros(len(bins[window])), gold=token)
        for window, token in gold_tokens.items()
    ]
    weights = fit_softmax(choices, _UNIT_COUNT * _BINS_PER_UNIT)
    return {window: weights[token_bins].sum(1) for window, token_bins in bins.items()}


def _choose_bin_edges(gold_positions: Ints) -> NDArray[np.float64]:
    """The first and the last edge part the positions that answers have from those that none has."""
    quantiles = np.quantile(gold_positions, np.arange(_QUANTILE_BINS) / _QUANTILE_BINS)
    return np.unique([*quantiles, gold_positions.max() + 1])


def _assign_bins(token_positions: Ints, edges_by_unit: Sequence[NDArray[np.float64]]) -> Ints:
    """Return each token's bin in each unit. The bins of all units are numbered in one sequence."""
    bins_by_unit = [
        unit * _BINS_PER_UNIT + edges.searchsorted(token_positions[:, unit], "right")
        for unit, edges in enumerate(edges_by_unit)
    ]
    return np.stack(bins_by_unit, axis=1)


def _measure_positions(window: Window) -> Ints:
    """Return the characters, words and sentences before each context token, in the shape [tokens, 3]."""
    example = window.example
    characters = _token_starts(window)
    words = np.searchsorted(text.token_ends(example.context, example.language), characters, "right")
    sentences = np.searchsorted(text.sentence_ends(example.context, example.language), characters, "right")
    return np.stack([characters, words, sentences], axis=1, dtype=np.int64)


def _token_starts(window: Window) -> NDArray[np.int32]:
    """A token of whitespace has no offset of its own, so it takes that of the token before."""
    return np.maximum.accumulate(window.offsets[:, 0])
