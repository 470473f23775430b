"""Test examples that show a gap: the model trained on their subdomain is right, and another is wrong."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import isfinite

import numpy as np

from subbench.analysis.matrix import Matrix
from subbench.core.example import Answer, Example

_EXAMPLES_SHOWN = 2


@dataclass(frozen=True)
class ErrorExample:
    example: Example
    right: Answer
    wrong: Answer


@dataclass(frozen=True)
class ErrorExamples:
    """Of the `total` test examples of one subdomain, `count` go this way and `reverse` go the other."""

    tested_on: str
    other: str
    seed: int
    total: int
    count: int
    reverse: int
    drawn: Sequence[ErrorExample]


def find_error_examples(matrix: Matrix) -> Iterator[ErrorExamples]:
    """For each subdomain of a complete matrix, set its own row against the row that does worst on it.

    Right is the best score that the metric has, and wrong is at most half of it. The examples are drawn at random,
    from the first seed. There are none without the dataset's text, or for a metric that has no best score.
    """
    low, high = matrix.metric.range
    if not matrix.metric.sign or not isfinite(high - low):
        return
    worst, best = (low, high) if matrix.metric.sign > 0 else (high, low)
    seed = matrix.seeds[0]
    marks = {}
    predictions = {}
    for row in matrix.design.row_names("subdomain"):
        cell = matrix.loaded.cells[matrix.cells[row][seed]]
        if cell.read_predictions is None:
            return
        predictions[row] = cell.read_predictions()
        marks[row] = (cell.scores[matrix.metric.key] - worst) / (best - worst)
    examples = matrix.loaded.read_examples()
    if not examples:
        return

    for subdomain in marks:
        members = matrix.columns.members[subdomain]
        other = min((row for row in marks if row != subdomain), key=lambda row: marks[row][members].mean())
        own_marks = marks[subdomain][members]
        other_marks = marks[other][members]
        only_own_is_right = members[(own_marks == 1) & (other_marks <= 0.5)]
        only_other_is_right = members[(other_marks == 1) & (own_marks <= 0.5)]
        chosen = np.random.default_rng(0).permutation(only_own_is_right)[:_EXAMPLES_SHOWN]
        drawn = [ErrorExample(examples[i], predictions[subdomain][i], predictions[other][i]) for i in chosen]
        yield ErrorExamples(
            subdomain, other, seed, len(members), len(only_own_is_right), len(only_other_is_right), drawn
        )
