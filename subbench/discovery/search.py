"""Searches one half of the documents for a few distinct slices that look weak. It reads no score of the other half."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import log
from typing import NamedTuple

import numpy as np

from subbench.analysis.clustered_means import Indices
from subbench.discovery.conditions import FEWEST_EXAMPLES, Condition, Mask
from subbench.discovery.halves import Halves
from subbench.store.file_formats import Floats

MOST_SLICES = 5
_LEAST_EVIDENCE = 2.0**2
"""Evidence is a squared z-score. A slice with less than this would only cost the others their power."""
_NEAR_COPY = 0.5
"""The share of examples in common that makes one slice a near copy of another."""
_EXAMPLES_AT_ONCE = 4096
_ROUNDING_ERROR = 1e-12


@dataclass(frozen=True, eq=False)
class Slice:
    """The test examples that meet one condition, or two."""

    conditions: tuple[Condition, ...]

    @cached_property
    def members(self) -> Mask:
        return self.conditions[0].members & self.conditions[-1].members

    @property
    def count(self) -> int:
        return int(self.members.sum())

    @property
    def axis_names(self) -> set[str]:
        return {condition.axis.name for condition in self.conditions}

    @property
    def text(self) -> str:
        return " and ".join(condition.text for condition in self.conditions)

    @property
    def words(self) -> str:
        return "questions " + ", and ".join(condition.words for condition in self.conditions)


class Proposal(NamedTuple):
    """A slice that is put forward, with its squared z-score in the search."""

    slice: Slice
    evidence: float


class SliceSearch:
    """Picks the slice with the most evidence, sets its examples aside, and picks again among those that are left.

    A later slice must so be weak in its own right, and not just for holding an earlier one.
    """

    def __init__(self, conditions: Sequence[Condition], halves: Halves) -> None:
        distinct: dict[bytes, Condition] = {}
        for condition in conditions:
            distinct.setdefault(np.packbits(condition.members).tobytes(), condition)
        self._conditions = [condition for condition in distinct.values() if halves.can_test(condition.members)]
        self._halves = halves
        example_count = len(halves.documents)
        masks = [condition.members for condition in self._conditions]
        self._masks = np.array(masks, bool).reshape(len(masks), example_count)

        # A candidate is two conditions by their numbers. The same one twice stands for that condition alone.
        ones = np.ones(example_count)
        self._pair_counts = self._add_up(ones, halves.searching)
        smaller_counts = np.minimum(self._pair_counts, self._add_up(ones, halves.confirming))
        self._candidates = np.nonzero(np.triu(smaller_counts >= FEWEST_EXAMPLES))

    @property
    def candidate_count(self) -> int:
        return len(self._candidates[0])

    def put_forward(self, merits: Floats, must_be_negative: bool = False) -> list[Proposal]:
        """Return the slices whose `merits`, one for each example, are lowest beside the rest.

        With `must_be_negative`, their mean must lie below zero too.
        """
        left = self._halves.searching.copy()
        counts = self._pair_counts.copy()
        totals = self._add_up(merits, left)
        proposals: list[Proposal] = []
        while self.candidate_count and len(proposals) < MOST_SLICES:
            evidence = _weigh(counts[self._candidates], totals[self._candidates], merits[left], must_be_negative)
            best = self._choose(evidence, merits, left, [proposal.slice for proposal in proposals])
            if best is None:
                break
            proposals.append(best)
            taken = left & best.slice.members
            counts -= self._add_up(np.ones(len(merits)), taken)
            totals -= self._add_up(merits, taken)
            left &= ~taken
        return proposals

    def _add_up(self, values: Floats, examples: Mask) -> Floats:
        """For each two conditions, add up the values of those `examples` that meet both."""
        totals = np.zeros((len(self._conditions), len(self._conditions)))
        indices = np.flatnonzero(examples)
        for start in range(0, len(indices), _EXAMPLES_AT_ONCE):
            batch = indices[start : start + _EXAMPLES_AT_ONCE]
            masks = self._masks[:, batch].astype(float)
            totals += (masks * values[batch]) @ masks.T
        return totals

    def _choose(self, evidence: Floats, merits: Floats, left: Mask, earlier: Sequence[Slice]) -> Proposal | None:
        """Return the candidate that has the most evidence, once its documents are allowed for."""
        if evidence.max() < _LEAST_EVIDENCE:
            return None
        firsts, seconds = self._candidates
        # The best of many pairs beats the best of a few single conditions by chance alone, by about this much.
        handicaps = (firsts != seconds) * 2 * log(max(self.candidate_count / len(self._conditions), 1))
        documents = self._halves.documents[left]
        correlation = _correlation_within_documents(merits[left], documents)

        promising = np.flatnonzero(evidence >= _LEAST_EVIDENCE)
        upper_bounds = evidence - handicaps
        best = None
        best_worth = -np.inf
        for index in promising[np.argsort(-upper_bounds[promising], kind="stable")]:
            if upper_bounds[index] <= best_worth:
                break
            numbers = sorted({firsts[index], seconds[index]})
            candidate = Slice(tuple(self._conditions[number] for number in numbers))
            allowed_evidence = evidence[index] / _design_effect(candidate.members[left], documents, correlation)
            worth = allowed_evidence - handicaps[index]
            if allowed_evidence < _LEAST_EVIDENCE or worth <= best_worth:
                continue
            if not _is_near_copy(candidate, earlier) and self._halves.can_test(candidate.members):
                best = Proposal(candidate, float(allowed_evidence))
                best_worth = worth
        return best


def _weigh(counts: Floats, totals: Floats, merits: Floats, must_be_negative: bool) -> Floats:
    """Return each candidate's squared z-score against the rest, as if examples were independent, or else zero."""
    evidence = np.zeros(len(counts))
    usable = (counts >= FEWEST_EXAMPLES) & (len(merits) - counts >= FEWEST_EXAMPLES)
    if not usable.any() or merits.var() < _ROUNDING_ERROR:
        return evidence
    count = counts[usable]
    rest_count = len(merits) - count
    mean = totals[usable] / count
    rest_mean = (merits.sum() - totals[usable]) / rest_count
    z_scores = (rest_mean - mean) / np.sqrt(merits.var() * (1 / count + 1 / rest_count))
    if must_be_negative:
        z_scores = np.minimum(z_scores, -mean / np.sqrt(merits.var() / count))
    evidence[usable] = np.square(np.maximum(z_scores, 0))
    return evidence


def _correlation_within_documents(merits: Floats, documents: Indices) -> float:
    """Estimate the correlation between two examples of one document, from 0 to 1."""
    errors = merits - merits.mean()
    sizes = np.bincount(documents)
    pair_count = (sizes * (sizes - 1)).sum()
    if not pair_count:
        return 0.0
    products = np.square(np.bincount(documents, errors)).sum() - np.square(errors).sum()
    return float(np.clip(products / pair_count / merits.var(), 0, 1))


def _design_effect(members: Mask, documents: Indices, correlation: float) -> float:
    """Return how many times a deficit's variance grows because the slice is bunched in some documents."""
    contrast = members - members.mean()
    bunching = np.square(np.bincount(documents, contrast)).sum() / np.square(contrast).sum()
    return max(1.0, 1 + correlation * (float(bunching) - 1))


def _is_near_copy(candidate: Slice, earlier: Sequence[Slice]) -> bool:
    """Tell whether it is much like one earlier slice, is a looser cut of one's axes, or lies mostly within them."""
    covered = np.zeros_like(candidate.members)
    for other in earlier:
        shared = candidate.members & other.members
        if shared.sum() >= _NEAR_COPY * (candidate.members | other.members).sum():
            return True
        if candidate.axis_names == other.axis_names and shared.sum() >= _NEAR_COPY * other.count:
            return True
        covered |= shared
    return bool(covered.sum() >= _NEAR_COPY * candidate.count)
