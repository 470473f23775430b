"""The mean score of some test examples, with each test document's part in its error."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from subbench.analysis.estimates import Estimate, Influence
from subbench.store.file_formats import Floats

Indices = NDArray[np.intp]
Range = tuple[float, float]


class PlainMean:
    """It has Bell and McCaffrey's corrections for few documents, or for ones of unequal size.

    `members` are the examples, and `documents` has the document of every example in the test.
    """

    def __init__(self, members: Indices, documents: Indices) -> None:
        self._members = members
        self._documents = documents[members]
        self._sizes = np.bincount(self._documents, minlength=documents.max() + 1)
        shares = self._sizes / len(members)
        self._freedom = _degrees_of_freedom(shares)
        if np.isnan(self._freedom):
            self._inflation = np.full(len(shares), np.nan)
        else:  # A document pulls the mean towards itself, and so hides a part of its own error.
            self._inflation = 1 / np.sqrt(1 - shares)

    def estimate(self, seeds: tuple[int, ...], table: Floats, limits: Range, extremes: Range) -> Estimate:
        """`table` has a row for each seed, with the score of every test example."""
        count = len(self._members)
        scores = table.take(self._members, axis=1)
        by_seed = scores.mean(1)
        value = float(by_seed.mean())
        by_document = self._errors(scores.mean(0), value)
        lowest, highest = extremes
        influence = Influence(1, (highest - value) / count, (value - lowest) / count, self._freedom)
        return Estimate(seeds, by_seed, by_document, {self._members.tobytes(): influence}, limits)

    def errors_by_document(self, test_scores: Floats) -> Floats:
        scores = test_scores[self._members]
        return self._errors(scores, float(scores.mean()))

    def _errors(self, scores: Floats, mean: float) -> Floats:
        totals = np.bincount(self._documents, scores, len(self._sizes))
        errors: Floats = self._inflation * (totals - self._sizes * mean) / len(self._members)
        return errors


class WeightedMean:
    """The mean of the strata's means, in which each counts by its share. `strata` has that of each of `members`."""

    def __init__(
        self, members: Indices, documents: Indices, strata: NDArray[np.object_], shares: Mapping[str, float]
    ) -> None:
        self._members = members
        self._documents = documents[members]
        self._document_count = int(documents.max()) + 1
        names, self._strata, self._stratum_sizes = np.unique(strata, return_inverse=True, return_counts=True)
        stratum_shares = np.array([shares[name] for name in names])
        self._weights = (stratum_shares / stratum_shares.sum() / self._stratum_sizes)[self._strata]

        # How much of each example's stratum its own document makes up.
        pairs = self._strata * self._document_count + self._documents
        _, pair_numbers, pair_sizes = np.unique(pairs, return_inverse=True, return_counts=True)
        self._leverage = pair_sizes[pair_numbers] / self._stratum_sizes[self._strata]

        variances = np.bincount(self._documents, np.square(self._weights), self._document_count)
        self._effective_count = float(1 / variances.sum())
        self._freedom = _degrees_of_freedom(variances / variances.sum())

    def estimate(self, seeds: tuple[int, ...], table: Floats, limits: Range, extremes: Range) -> Estimate:
        by_seed = np.clip(table.take(self._members, axis=1) @ self._weights, *limits)
        value = float(by_seed.mean())
        lowest, highest = extremes
        count = self._effective_count
        influence = Influence(1, (highest - value) / count, (value - lowest) / count, self._freedom)
        by_document = self.errors_by_document(table.mean(0))
        return Estimate(seeds, by_seed, by_document, {self._members.tobytes(): influence}, limits)

    def errors_by_document(self, test_scores: Floats) -> Floats:
        """An example's error is taken from its stratum's mean, since the make-up is fixed and doesn't vary."""
        if np.isnan(self._freedom):
            return np.full(self._document_count, np.nan)
        scores = test_scores[self._members]
        stratum_means = np.bincount(self._strata, scores) / self._stratum_sizes
        # A stratum within one document shows no error of its own, so there it is taken from the whole mean.
        is_alone = self._leverage == 1
        inflation = 1 / np.sqrt(np.where(is_alone, 1, 1 - self._leverage))
        errors = inflation * (scores - np.where(is_alone, scores @ self._weights, stratum_means[self._strata]))
        return np.bincount(self._documents, self._weights * errors, self._document_count).astype(float)


def find_extremes(limits: Range, scores: Floats) -> Range:
    """Return a metric's limits. Where it has none, the most extreme score in the whole test stands in for it."""
    low, high = limits
    lowest = low if np.isfinite(low) else float(scores.min())
    highest = high if np.isfinite(high) else float(scores.max())
    return lowest, highest


def _degrees_of_freedom(shares: Floats) -> float:
    """For documents of equal share, this comes to their number less one. One document gives NaN."""
    if np.count_nonzero(shares) < 2:
        return np.nan
    leverage = shares**2 / (1 - shares)
    return float(1 / (np.square(shares).sum() + leverage.sum() ** 2 - np.square(leverage).sum()))
