"""The baseline's model: a softmax over all spans, whose score adds weights for its start, end, inside and length."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import ceil
from typing import Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy.sparse import csr_array

from subbench.builtin.models.baseline.features import WEIGHTS, Ints, features, passage
from subbench.core import monitor
from subbench.core.example import Answer, Example

Floats = NDArray[np.float32]

_BATCH = 16
_RATE = 0.1
_INSIDE = 0.3  # A span has many tokens inside it, so each counts for less than its ends.
_TEST_BATCH = 128


@dataclass(frozen=True)
class _Batch:
    """The tokens of some examples, end to end. Example `i` is the rows `bounds[i]` to `bounds[i + 1]`."""

    used: Ints
    """The rows of the weights that `tokens` has a column for."""
    tokens: csr_array
    bounds: Ints

    @classmethod
    def of(cls, parts: Sequence[NDArray[np.int32]]) -> Self:
        flat = np.concatenate(parts)
        seen = np.zeros(WEIGHTS, bool)
        seen[flat] = True
        used, column = seen.nonzero()[0], np.empty(WEIGHTS, np.int32)
        column[used] = np.arange(len(used))
        rows = np.arange(0, flat.size + 1, flat.shape[1], dtype=np.int32)
        tokens = csr_array((np.ones(flat.size, np.float32), column[flat].ravel(), rows), (len(flat), len(used)))
        return cls(used, tokens, np.cumsum([0, *map(len, parts)]))


class Ranker:
    """Trained by Adagrad. It keeps the test set's features between cells."""

    def __init__(self, epochs: float, max_answer_length: int, abstain: bool) -> None:
        self._epochs, self._reach, self._abstain = epochs, max_answer_length, abstain
        self._test: tuple[Sequence[Example], list[_Batch]] = (), []

    def run(self, sample: Sequence[Example], test: Sequence[Example], seed: int) -> list[Answer]:
        weights, lengths = self._fit(sample, seed)
        monitor.progress("predicting", 0.0)
        if self._test[0] != tuple(test):
            parts = (test[start : start + _TEST_BATCH] for start in range(0, len(test), _TEST_BATCH))
            self._test = tuple(test), [_Batch.of([features(example) for example in part]) for part in parts]
        spans = []
        for batch in self._test[1]:
            scores = self._scores(batch, weights, lengths)
            spans += [divmod(int(scores[first:stop].argmax()), self._reach) for first, stop in pairwise(batch.bounds)]
            monitor.progress("predicting", len(spans) / len(test))
        return [_answer(example, first, first + more) for example, (first, more) in zip(test, spans, strict=True)]

    def _fit(self, sample: Sequence[Example], seed: int) -> tuple[Floats, Floats]:
        monitor.progress("training", 0.0)
        weights, lengths = np.zeros((WEIGHTS, 3), np.float32), np.zeros(self._reach, np.float32)
        squares, length_squares = np.ones_like(weights), np.ones_like(lengths)
        taught = [(features(e), _gold(e)) for e in sample if e.answers or self._abstain]
        generator = np.random.default_rng(seed)
        order = [index for _ in range(ceil(self._epochs)) for index in generator.permutation(len(taught))]
        order = order[: ceil(self._epochs * len(taught))]
        for start in range(0, len(order), _BATCH):
            chosen = [taught[index] for index in order[start : start + _BATCH]]
            batch = _Batch.of([rows for rows, _ in chosen])
            errors = self._scores(batch, weights, lengths)
            for (first, stop), (_, (begin, end)) in zip(pairwise(batch.bounds), chosen, strict=True):
                own = np.exp(errors[first:stop] - errors[first:stop].max(), out=errors[first:stop])
                own /= own.sum()
                own[begin, min(end - begin, self._reach - 1)] -= 1
            gradient, length_gradient = batch.tokens.T @ _by_token(errors), errors.sum(0)
            squares[batch.used] += gradient**2
            weights[batch.used] -= _RATE * gradient / np.sqrt(squares[batch.used])
            length_squares += length_gradient**2
            lengths -= 5 * _RATE * length_gradient / np.sqrt(length_squares)
            monitor.progress("training", (start + len(chosen)) / len(order))
        return weights, lengths

    def _scores(self, batch: _Batch, weights: Floats, lengths: Floats) -> Floats:
        """[tokens, reach]: of the span that starts at each token and holds so many more."""
        starts, ends, inside = (batch.tokens @ weights[batch.used]).T
        through = _INSIDE * inside.cumsum(dtype=np.float64)
        opening = (starts - through + _INSIDE * inside).astype(np.float32)
        closing = np.pad((ends + through).astype(np.float32), (0, self._reach - 1))
        scores: Floats = opening[:, None] + sliding_window_view(closing, self._reach) + lengths
        room = np.repeat(batch.bounds[1:], np.diff(batch.bounds)) - np.arange(len(starts))
        room[batch.bounds[:-1]] = self._abstain
        scores[np.arange(self._reach) >= room[:, None]] = -1e30
        return scores


def _by_token(errors: Floats) -> Floats:
    """From the gradient of each span's score, those of each token's three."""
    count, reach = errors.shape
    starts, ends = errors.sum(1), np.zeros(count + reach, np.float32)
    for more in range(reach):
        ends[more : more + count] += errors[:, more]
    ends = ends[:count]
    return np.stack([starts, ends, _INSIDE * ((starts - ends).cumsum() + ends)], axis=1)


def _gold(example: Example) -> tuple[int, int]:
    answer, tokens = example.answer, passage(example.context, example.language)
    if answer is None or answer.start is None:
        return 0, 0
    first = min(int(tokens.ends.searchsorted(answer.start, "right")), len(tokens.ends) - 1)
    return first, max(first, int(tokens.starts.searchsorted(answer.start + len(answer.text))) - 1)


def _answer(example: Example, first: int, last: int) -> Answer:
    tokens = passage(example.context, example.language)
    start = int(tokens.starts[first])
    return Answer(example.context[start : tokens.ends[last]], start) if first else Answer("")
