"""What a gap's interval lets us say."""

from dataclasses import dataclass
from itertools import combinations
from math import isfinite
from typing import Literal

from subbench.analysis.contrasts import factor_contrast
from subbench.analysis.estimates import ALPHA, Estimate, Interval, Variance, margin
from subbench.analysis.matrix import Matrix
from subbench.store.records import MetricRecord

Verdict = Literal["undertrained", "negligible", "gap", "unclear"]
DifferenceVerdict = Literal["better", "worse", "negligible", "unclear"]
UNDERTRAINED_F1 = 20
NEGLIGIBLE_SHARE = 0.02
"""A gap within this share of a metric's range is negligible. That is 2 points of F1."""


@dataclass(frozen=True)
class Finding:
    """A gap, with its verdict if it has earned one. Its interval is at the level `alpha`.

    For a model that was only tested, it is the difference `between` its best and its worst subdomain.
    """

    gap: Estimate
    verdict: Verdict | None
    alpha: float = ALPHA
    between: tuple[str, str] | None = None

    @property
    def interval(self) -> Interval:
        return self.gap.interval(self.alpha)

    @property
    def needs_seeds(self) -> bool:
        """Whether twice the seeds would narrow the interval more than twice the test documents would."""
        seeds, documents = self.gap.between_seeds, self.gap.between_documents
        return margin([_with_twice_the_data(seeds), documents]) < margin([seeds, _with_twice_the_data(documents)])


def judge_gap(matrix: Matrix) -> Finding | None:
    """Return None if the matrix has no gap."""
    if not matrix.trained:
        return _judge_best_against_worst(matrix)
    return _judge_trained(matrix.gap, matrix) if matrix.gap else None


def judge_factors(matrix: Matrix) -> dict[str, Finding]:
    """For a crossing, return each factor's own gap: what is lost where only that factor differs from the training."""
    factors = matrix.design.factors
    if len(factors) < 2 or not matrix.gap:
        return {}
    gaps = {factor: matrix.estimate(factor_contrast(matrix.design, factor)) for factor in factors}
    return {factor: _judge_trained(gap, matrix) for factor, gap in gaps.items() if gap}


def _judge_trained(gap: Estimate, matrix: Matrix) -> Finding:
    if len(gap.seeds) == 1:  # One seed says nothing about the noise of training.
        return Finding(gap, None)
    if is_undertrained(matrix):
        return Finding(gap, "undertrained")
    return Finding(gap, _choose_verdict(gap, matrix.metric, ALPHA))


def is_undertrained(matrix: Matrix) -> bool:
    return matrix.answerable_f1 is not None and matrix.answerable_f1 < UNDERTRAINED_F1


def negligible_within(metric: MetricRecord) -> float | None:
    """Return how far from zero a gap is still negligible. An unbounded metric has no such distance."""
    low, high = metric.range
    return NEGLIGIBLE_SHARE * (high - low) if isfinite(high - low) else None


def _judge_best_against_worst(matrix: Matrix) -> Finding | None:
    """The pair is picked by its scores, so its interval is widened for all the pairs, by Bonferroni's rule."""
    metric = matrix.metric
    scores = {place.tested_on: entry for place, entry in matrix.entries.items()}
    if len(scores) < 2 or not metric.sign:
        return None
    best_first = sorted(scores, key=lambda name: -metric.sign * scores[name].value)
    gaps = {(better, worse): scores[better].minus(scores[worse]) for better, worse in combinations(best_first, 2)}
    alpha = ALPHA / len(gaps)
    widest = best_first[0], best_first[-1]
    verdict = _choose_verdict(gaps[widest], metric, alpha)
    if verdict == "negligible" and any(_choose_verdict(gap, metric, alpha) != verdict for gap in gaps.values()):
        verdict = "unclear"
    return Finding(gaps[widest], verdict, alpha, widest)


def judge_difference(difference: Estimate, metric: MetricRecord, alpha: float) -> DifferenceVerdict:
    """Say whether one score minus another shows the first to be better or worse."""
    low, high = difference.interval(alpha)
    if low is None or high is None:
        return "unclear"
    limit = negligible_within(metric)
    if limit is not None and -limit <= low and high <= limit:
        return "negligible"
    if difference.has_clear_sign(metric.sign, alpha):
        return "better"
    return "worse" if difference.has_clear_sign(-metric.sign, alpha) else "unclear"


def _choose_verdict(gap: Estimate, metric: MetricRecord, alpha: float) -> Verdict:
    """There is a gap if the model is better in its subdomain than out of it. Being worse there is unclear."""
    verdict = judge_difference(gap, metric, alpha)
    if verdict == "better":
        return "gap"
    return "negligible" if verdict == "negligible" else "unclear"


def _with_twice_the_data(variance: Variance) -> Variance:
    return Variance(variance.value / 2, 2 * variance.freedom + 1)
