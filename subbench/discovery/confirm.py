"""Tests the slices that a search puts forward, on the half of the documents that it has not seen."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from subbench.analysis.clustered_means import Indices, PlainMean, find_extremes
from subbench.analysis.estimates import ALPHA, Estimate, paired_difference
from subbench.discovery.conditions import FEWEST_EXAMPLES, Condition, Mask
from subbench.discovery.halves import FEWEST_DOCUMENTS, Halves, split_in_halves
from subbench.discovery.search import Proposal, Slice, SliceSearch
from subbench.store.file_formats import Floats
from subbench.store.records import MetricRecord

FEWEST_TEST_EXAMPLES = 100


@dataclass(frozen=True, eq=False)
class Outcomes:
    """Each test example's score by one metric, for one system or for two. Of two, the second is the one judged."""

    metric: MetricRecord
    by_system: Sequence[Floats]

    @property
    def is_comparison(self) -> bool:
        return len(self.by_system) == 2

    @cached_property
    def merits(self) -> Floats:
        """Each score, or the second's minus the first's, turned so that higher is better."""
        scores = self.by_system[1] - self.by_system[0] if self.is_comparison else self.by_system[0]
        return self.metric.sign * scores

    def estimate(self, members: Mask, documents: Indices) -> Estimate:
        """Return the mean score of some examples or, for two systems, the second's mean minus the first's."""
        mean = PlainMean(np.flatnonzero(members), documents)
        means = [mean.estimate((1,), scores[None], self.metric.range, self._extremes) for scores in self.by_system]
        if not self.is_comparison:
            return means[0]
        return replace(paired_difference(means[1], means[0]), seeds=(1,))

    @cached_property
    def _extremes(self) -> tuple[float, float]:
        return find_extremes(self.metric.range, np.array(self.by_system))


class _Contrast(NamedTuple):
    score: Estimate
    rest: Estimate
    deficit: Estimate


@dataclass(frozen=True)
class JudgedSlice:
    """`score`, `rest` and `deficit` come from the confirming half. A positive deficit is a loss, by any metric.

    `alpha` is the level at which it was tested, and at which its interval is to be given.
    """

    slice: Slice
    score: Estimate
    rest: Estimate
    deficit: Estimate
    search_deficit: float
    alpha: float
    confirmed: bool

    @property
    def cost(self) -> float:
        """By how much the score on the whole test would improve if the slice did as well as the rest."""
        return self.deficit.value * float(self.slice.members.mean())


@dataclass(frozen=True)
class Discovery:
    """`slices` has the confirmed ones first, the costliest at the top."""

    outcomes: Outcomes
    halves: Halves
    slices: Sequence[JudgedSlice] = ()
    candidate_count: int = 0
    obstacle: str = ""
    """The reason why nothing can be confirmed, whatever is searched. It is empty if there is none."""

    @property
    def confirmed(self) -> list[JudgedSlice]:
        return [judged for judged in self.slices if judged.confirmed]


def discover_slices(
    outcomes: Outcomes, conditions: Sequence[Condition], documents: Indices, seed: int, alpha: float = ALPHA
) -> Discovery:
    """Search and confirm. The chance that any slice is confirmed wrongly is at most `alpha`."""
    halves = split_in_halves(documents, seed)
    if obstacle := _find_obstacle(outcomes, documents):
        return Discovery(outcomes, halves, obstacle=obstacle)
    search = SliceSearch(conditions, halves)
    if not search.candidate_count:
        obstacle = (
            f"no condition has {FEWEST_EXAMPLES} examples from {FEWEST_DOCUMENTS} documents on each of its sides, "
            "in both halves of the test"
        )
        return Discovery(outcomes, halves, obstacle=obstacle)
    proposed = search.put_forward(outcomes.merits, must_be_negative=outcomes.is_comparison)
    # A slice may look weak only once earlier ones are set aside. It is judged against all the rest, and would fail.
    proposed = [
        proposal
        for proposal in proposed
        if _measure(proposal.slice.members, halves.searching, outcomes, documents).deficit.value > 0
    ]
    slices = _judge_in_turn(proposed, outcomes, halves, alpha)
    slices.sort(key=lambda judged: (not judged.confirmed, -judged.cost))
    return Discovery(outcomes, halves, slices, search.candidate_count)


def _find_obstacle(outcomes: Outcomes, documents: Indices) -> str:
    document_count = int(documents.max()) + 1
    if len(documents) < FEWEST_TEST_EXAMPLES:
        return f"a search needs {FEWEST_TEST_EXAMPLES} test examples or more, and this test has {len(documents)}"
    if document_count < 2 * FEWEST_DOCUMENTS:
        return f"a search needs {2 * FEWEST_DOCUMENTS} test documents or more, and this test has {document_count}"
    if np.ptp(outcomes.merits) > 0:
        return ""
    if not outcomes.is_comparison:
        return f"every example has the same {outcomes.metric.name}"
    if outcomes.merits.any():
        return f"the two systems differ by the same {outcomes.metric.name} on every example"
    return f"the two systems have the same {outcomes.metric.name} on every example"


def _judge_in_turn(proposed: Sequence[Proposal], outcomes: Outcomes, halves: Halves, alpha: float) -> list[JudgedSlice]:
    """The slices share `alpha` by their evidence: Bonferroni's rule holds for any shares that are fixed beforehand.

    A slice that overlaps one confirmed before it must also be weak apart from that, or it would say nothing new.
    """
    slices = []
    unexplained = halves.confirming
    total_evidence = sum(proposal.evidence for proposal in proposed)
    for candidate, evidence in proposed:
        slice_alpha = alpha * evidence / total_evidence
        contrast = _measure(candidate.members, halves.confirming, outcomes, halves.documents)
        confirmed = _is_weak(contrast, outcomes, slice_alpha)
        if confirmed and (candidate.members & halves.confirming & ~unexplained).any():
            confirmed = _is_weak_among(unexplained, candidate, outcomes, halves.documents)
        if confirmed:
            unexplained = unexplained & ~candidate.members
        where_found = _measure(candidate.members, halves.searching, outcomes, halves.documents)
        slices.append(JudgedSlice(candidate, *contrast, where_found.deficit.value, slice_alpha, confirmed))
    return slices


def _measure(members: Mask, among: Mask, outcomes: Outcomes, documents: Indices) -> _Contrast:
    score = outcomes.estimate(among & members, documents)
    rest = outcomes.estimate(among & ~members, documents)
    deficit = rest.minus(score) if outcomes.metric.sign > 0 else score.minus(rest)
    return _Contrast(score, rest, deficit)


def _is_weak(contrast: _Contrast, outcomes: Outcomes, alpha: float) -> bool:
    """Of two systems, the second must also lose on the slice: to gain less than elsewhere is not yet to lose."""
    if outcomes.is_comparison and not contrast.score.has_clear_sign(-outcomes.metric.sign, alpha):
        return False
    return contrast.deficit.has_clear_sign(1, alpha)


def _is_weak_among(examples: Mask, candidate: Slice, outcomes: Outcomes, documents: Indices) -> bool:
    """This test can only withdraw a confirmation, so it needs no correction."""
    has_both_sides = (examples & candidate.members).any() and (examples & ~candidate.members).any()
    return bool(has_both_sides) and _is_weak(
        _measure(candidate.members, examples, outcomes, documents), outcomes, ALPHA
    )
