"""What a gap's interval lets us say."""

from dataclasses import dataclass
from itertools import combinations
from math import isfinite
from typing import Literal

from subbench.analysis.estimates import ALPHA, Estimate, Interval, Variance, margin
from subbench.analysis.matrix import Matrix
from subbench.store.records import MetricRecord

Verdict = Literal["undertrained", "negligible", "gap", "unclear"]
UNDERTRAINED_F1 = 20
NEGLIGIBLE_SHARE = 0.02
"""Of a metric's range: 2 points of F1."""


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
        """Whether twice the seeds would narrow the interval more than twice the test documents."""
        seeds, documents = self.gap.between_seeds, self.gap.between_documents
        return margin([_doubled(seeds), documents]) < margin([seeds, _doubled(documents)])


def judge_gap(matrix: Matrix) -> Finding | None:
    if not matrix.trained:
        return _between_subdomains(matrix)
    if not (gap := matrix.gap):
        return None
    if len(gap.seeds) == 1:  # One seed says nothing about the noise of training.
        return Finding(gap, None)
    return Finding(gap, "undertrained" if is_undertrained(matrix) else _verdict(gap, matrix.metric, ALPHA))


def is_undertrained(matrix: Matrix) -> bool:
    return matrix.f1 is not None and matrix.f1 < UNDERTRAINED_F1


def negligible_within(metric: MetricRecord) -> float | None:
    span = metric.range[1] - metric.range[0]
    return NEGLIGIBLE_SHARE * span if isfinite(span) else None


def _between_subdomains(matrix: Matrix) -> Finding | None:
    """The pair is picked by its scores, so its interval is widened for all the pairs, by Bonferroni's rule."""
    scores, metric = {name: entry for (_, name), entry in matrix.entries.items()}, matrix.metric
    names = sorted(scores, key=lambda name: -metric.sign * scores[name].value)
    if len(names) < 2 or not metric.sign:
        return None
    gaps = {(better, worse): scores[better].minus(scores[worse]) for better, worse in combinations(names, 2)}
    widest, alpha = (names[0], names[-1]), ALPHA / len(gaps)
    verdict = _verdict(gaps[widest], metric, alpha)
    if verdict == "negligible" and any(_verdict(gap, metric, alpha) != verdict for gap in gaps.values()):
        verdict = "unclear"
    return Finding(gaps[widest], verdict, alpha, widest)


def _verdict(gap: Estimate, metric: MetricRecord, alpha: float) -> Verdict:
    low, high = gap.interval(alpha)
    if low is None or high is None:
        return "unclear"
    if (limit := negligible_within(metric)) is not None and -limit <= low and high <= limit:
        return "negligible"
    return "gap" if min(metric.sign * low, metric.sign * high) > 0 else "unclear"


def _doubled(variance: Variance) -> Variance:
    return Variance(variance.value / 2, 2 * variance.freedom + 1)
