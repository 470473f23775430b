"""Trains the baseline, which is a softmax over all of an example's spans, and predicts with it."""

from collections.abc import Sequence
from math import ceil
from typing import NamedTuple

import numpy as np

from subbench.builtin.models.baseline.features import WEIGHT_COUNT, compute_features
from subbench.builtin.models.baseline.span_scores import Floats, TokenBatch, Weights, backpropagate, score_spans
from subbench.builtin.models.baseline.tokens import Ints, tokenize_passage
from subbench.core import monitor
from subbench.core.example import Answer, Example

_TRAINING_BATCH_SIZE = 16
_TEST_BATCH_SIZE = 128
_FEATURE_LEARNING_RATE = 0.1
_LENGTH_LEARNING_RATE = 0.5


class _Span(NamedTuple):
    first_token: int
    last_token: int


_NO_ANSWER = _Span(0, 0)


class _Adagrad:
    """Holds the weights, which start at zero, and the sums of their squared gradients."""

    def __init__(self, max_answer_length: int) -> None:
        self.weights = Weights(np.zeros((WEIGHT_COUNT, 3), np.float32), np.zeros(max_answer_length, np.float32))
        self._feature_squares = np.ones_like(self.weights.features)
        self._length_squares = np.ones_like(self.weights.lengths)

    def step(self, gradient: Weights, rows: Ints) -> None:
        self._feature_squares[rows] += gradient.features**2
        self.weights.features[rows] -= _FEATURE_LEARNING_RATE * gradient.features / np.sqrt(self._feature_squares[rows])
        self._length_squares += gradient.lengths**2
        self.weights.lengths[:] -= _LENGTH_LEARNING_RATE * gradient.lengths / np.sqrt(self._length_squares)


class Ranker:
    """The baseline's runner. It keeps the test set's features between cells."""

    def __init__(self, epochs: float, max_answer_length: int, abstain: bool) -> None:
        self._epochs = epochs
        self._max_answer_length = max_answer_length
        self._abstain = abstain
        self._test: Sequence[Example] = ()
        self._test_batches: list[TokenBatch] = []

    def run(self, sample: Sequence[Example], test: Sequence[Example], seed: int) -> list[Answer]:
        weights = self._fit(sample, seed)
        return self._predict(weights, test)

    def _fit(self, sample: Sequence[Example], seed: int) -> Weights:
        monitor.progress("training", 0.0)
        examples = [example for example in sample if example.answers or self._abstain]
        features = [compute_features(example) for example in examples]
        gold_spans = [_find_gold_span(example) for example in examples]
        order = _draw_order(len(examples), self._epochs, seed)
        optimizer = _Adagrad(self._max_answer_length)
        for start in range(0, len(order), _TRAINING_BATCH_SIZE):
            indices = order[start : start + _TRAINING_BATCH_SIZE]
            batch = TokenBatch.from_features([features[index] for index in indices])
            scores = score_spans(batch, optimizer.weights, self._abstain)
            for example_scores, index in zip(batch.split_by_example(scores), indices, strict=True):
                _overwrite_with_loss_gradient(example_scores, gold_spans[index])
            optimizer.step(backpropagate(batch, scores), batch.weight_rows)
            monitor.progress("training", (start + len(indices)) / len(order))
        return optimizer.weights

    def _predict(self, weights: Weights, test: Sequence[Example]) -> list[Answer]:
        monitor.progress("predicting", 0.0)
        if tuple(test) != self._test:
            self._test_batches = _build_test_batches(test)
            self._test = tuple(test)
        spans: list[_Span] = []
        for batch in self._test_batches:
            scores = score_spans(batch, weights, self._abstain)
            spans += map(_find_best_span, batch.split_by_example(scores))
            monitor.progress("predicting", len(spans) / len(test))
        return [_slice_context(example, span) for example, span in zip(test, spans, strict=True)]


def _draw_order(example_count: int, epochs: float, seed: int) -> list[int]:
    """Return the indices of the examples to train on, shuffled anew for each epoch."""
    generator = np.random.default_rng(seed)
    order: list[int] = []
    for _ in range(ceil(epochs)):
        order += generator.permutation(example_count).tolist()
    return order[: ceil(epochs * example_count)]


def _build_test_batches(test: Sequence[Example]) -> list[TokenBatch]:
    batches = []
    for start in range(0, len(test), _TEST_BATCH_SIZE):
        features = [compute_features(example) for example in test[start : start + _TEST_BATCH_SIZE]]
        batches.append(TokenBatch.from_features(features))
    return batches


def _overwrite_with_loss_gradient(scores: Floats, gold: _Span) -> None:
    """The gradient of cross-entropy is the softmax, less 1 at the gold span. A gold span that is too long is cut."""
    np.exp(scores - scores.max(), out=scores)
    scores /= scores.sum()
    further_tokens = min(gold.last_token - gold.first_token, scores.shape[1] - 1)
    scores[gold.first_token, further_tokens] -= 1


def _find_best_span(scores: Floats) -> _Span:
    first_token, further_tokens = divmod(int(scores.argmax()), scores.shape[1])
    return _Span(first_token, first_token + further_tokens)


def _find_gold_span(example: Example) -> _Span:
    answer = example.answer
    if answer is None or answer.start is None:
        return _NO_ANSWER
    passage = tokenize_passage(example.context, example.language)
    first_token = min(int(passage.ends.searchsorted(answer.start, "right")), len(passage.ends) - 1)
    last_token = int(passage.starts.searchsorted(answer.start + len(answer.text))) - 1
    return _Span(first_token, max(first_token, last_token))


def _slice_context(example: Example, span: _Span) -> Answer:
    if span.first_token == _NO_ANSWER.first_token:
        return Answer("")
    passage = tokenize_passage(example.context, example.language)
    start = int(passage.starts[span.first_token])
    return Answer(example.context[start : passage.ends[span.last_token]], start)
