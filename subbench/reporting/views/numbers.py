"""Rounds scores and gaps, with their intervals, for tables and sentences."""

from collections.abc import Sequence
from dataclasses import replace

from subbench.analysis.estimates import ALPHA, Estimate
from subbench.analysis.matrix import Matrix
from subbench.analysis.verdicts import judge_gap
from subbench.reporting.blocks import Number, TableValue
from subbench.store.records import MetricRecord

NO_VALUE = "-"
NO_VERDICT = "none yet"


def choose_decimals(metric: MetricRecord) -> int:
    """Return how many decimals the metric's scores are shown with."""
    low, high = metric.range
    return 3 if high - low <= 1 else 1


def format_score(value: float, metric: MetricRecord) -> str:
    return f"{value:z.{choose_decimals(metric)}f}"


def format_estimate(
    estimate: Estimate | None, metric: MetricRecord, best: bool = False, alpha: float = ALPHA
) -> TableValue:
    """Return a score and its interval for a table, or a dash if there is no score."""
    if estimate is None:
        return NO_VALUE
    return round_estimate(estimate, choose_decimals(metric), best, alpha)


def round_estimate(estimate: Estimate, decimals: int, best: bool = False, alpha: float = ALPHA) -> Number:
    """Give the number a ± margin if that, as printed, is true to the interval. Otherwise give it the two ends."""
    number = Number(estimate.value, f"{estimate.value:z.{decimals}f}", best=best)
    low, high = estimate.interval(alpha)
    if low is None or high is None:
        return number
    value = round(estimate.value, decimals)
    below = round(estimate.value - low, decimals)
    above = round(high - estimate.value, decimals)
    lowest, highest = estimate.limits
    within_limits = lowest <= round(value - below, decimals) and round(value + above, decimals) <= highest
    if below == above and above > 0 and within_limits:
        return replace(number, margin=f"{above:.{decimals}f}")
    return replace(number, ends=format_ends(low, high, decimals))


def format_ends(low: float, high: float, decimals: int) -> tuple[str, str]:
    """Round an interval's ends. A narrow one gets as many more decimals as it takes to tell them apart."""
    while low < high and round(low, decimals) == round(high, decimals):
        decimals += 1
    return f"{low:z.{decimals}f}", f"{high:z.{decimals}f}"


def mark_best(metric: MetricRecord, column: Sequence[Estimate | None]) -> list[TableValue]:
    """Format a column of scores, and mark the best. A score that stands alone is not marked."""
    signed_values = [metric.sign * score.value for score in column if score]
    best_value = max(signed_values) if len(signed_values) > 1 else None

    def is_best(score: Estimate | None) -> bool:
        return score is not None and metric.sign * score.value == best_value

    return [format_estimate(score, metric, best=is_best(score)) for score in column]


def format_gap(matrix: Matrix) -> TableValue:
    """Return the matrix's gap and its interval for a table, or a dash if it has no gap."""
    finding = judge_gap(matrix)
    if finding is None:
        return NO_VALUE
    return format_estimate(finding.gap, matrix.metric, alpha=finding.alpha)


def format_verdict(matrix: Matrix) -> str:
    """Return the verdict on the matrix's gap. It is empty if the matrix has no gap."""
    finding = judge_gap(matrix)
    if finding is None:
        return ""
    return finding.verdict or NO_VERDICT
