"""Test examples that show a gap: the model trained on their subdomain is right, and another is wrong."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import isfinite

import numpy as np

from subbench.analysis.matrix import Matrix
from subbench.core.contracts import ALL
from subbench.core.example import Answer, Example
from subbench.store.store_set import StoreSet

_SHOWN = 2


@dataclass(frozen=True)
class ErrorExample:
    example: Example
    right: Answer
    wrong: Answer


@dataclass(frozen=True)
class ErrorExamples:
    """Of the `total` test examples of one subdomain, `count` go this way and `reverse` the other."""

    tested_on: str
    other: str
    seed: int
    total: int
    count: int
    reverse: int
    drawn: Sequence[ErrorExample]


def find_error_examples(matrix: Matrix, shelf: StoreSet, examples: Sequence[Example]) -> Iterator[ErrorExamples]:
    """For each subdomain of a complete matrix, against the row that does worst on it, with the first seed.

    Right is the best score that the metric has, and wrong is at most half of it. Examples are drawn at random.
    """
    worst, best = matrix.metric.range[:: matrix.metric.sign]
    seed, names = matrix.seeds[0], list(matrix.axis.subdomains)
    stores = {name: (store, key) for name in names if (store := shelf.holder(key := matrix.cells[name][seed]))}
    if not isfinite(best - worst) or any(store.published for store, _ in stores.values()):
        return
    count = matrix.columns.counts[ALL]
    shares = {n: (s.scores(key, matrix.metric.key, count) - worst) / (best - worst) for n, (s, key) in stores.items()}
    predictions = {name: store.predictions(key) for name, (store, key) in stores.items()}
    for name in names:
        members = matrix.columns.members[name]
        other = min((row for row in names if row != name), key=lambda row: shares[row][members].mean())
        own, theirs = shares[name][members], shares[other][members]
        found, reverse = members[(own == 1) & (theirs <= 0.5)], int(((theirs == 1) & (own <= 0.5)).sum())
        chosen = np.random.default_rng(0).permutation(found)[:_SHOWN]
        drawn = [ErrorExample(examples[at], predictions[name][at], predictions[other][at]) for at in chosen]
        yield ErrorExamples(name, other, seed, len(members), len(found), reverse, drawn)
