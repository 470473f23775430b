"""Scores and gaps, as numbers for tables and as sentences."""

from collections.abc import Sequence
from dataclasses import replace
from math import isnan

from subbench.analysis.estimates import ALPHA, Estimate
from subbench.analysis.matrix import Matrix
from subbench.analysis.verdicts import UNDERTRAINED_F1, Finding, is_undertrained, judge_gap, negligible_within
from subbench.core.wording import plural
from subbench.reporting.blocks import Number, TableValue
from subbench.store.group_numbers import BUILT_IN_GROUPINGS
from subbench.store.records import MetricRecord

NO_VALUE = "-"
NO_VERDICT = "none yet"


def format_score(value: float, metric: MetricRecord) -> str:
    return f"{value:z.{_decimals(metric)}f}"


def format_estimate(
    estimate: Estimate | None, metric: MetricRecord, best: bool = False, alpha: float = ALPHA
) -> TableValue:
    return NO_VALUE if estimate is None else as_number(estimate, _decimals(metric), best, alpha)


def as_number(estimate: Estimate, decimals: int, best: bool = False, alpha: float = ALPHA) -> Number:
    """With ± and a margin if that, as printed, is true to the interval. Otherwise it has the interval's two ends."""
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
    return replace(number, ends=_rounded_ends(low, high, decimals))


def _rounded_ends(low: float, high: float, decimals: int) -> tuple[str, str]:
    """A narrow interval gets as many more decimals as it takes to tell its ends apart."""
    while low < high and round(low, decimals) == round(high, decimals):
        decimals += 1
    return f"{low:z.{decimals}f}", f"{high:z.{decimals}f}"


def _decimals(metric: MetricRecord) -> int:
    low, high = metric.range
    return 3 if high - low <= 1 else 1


def mark_best(metric: MetricRecord, column: Sequence[Estimate | None]) -> list[TableValue]:
    """A score that stands alone is not marked."""
    values = [metric.sign * estimate.value for estimate in column if estimate]
    best = max(values) if len(values) > 1 else None
    return [format_estimate(one, metric, best=bool(one and metric.sign * one.value == best)) for one in column]


def format_gap(matrix: Matrix) -> tuple[TableValue, str]:
    """With its verdict."""
    found = judge_gap(matrix)
    return (
        (format_estimate(found.gap, matrix.metric, alpha=found.alpha), found.verdict or NO_VERDICT)
        if found
        else (NO_VALUE, "")
    )


def count_documents(matrix: Matrix) -> str:
    documents = matrix.columns.documents
    known = documents.unit in BUILT_IN_GROUPINGS
    return plural(documents.count, documents.unit if known else "value") + ("" if known else f" of {documents.unit}")


def explain_intervals(matrix: Matrix, one_seed: bool) -> str:
    """`one_seed` says whether any number that this explains comes from one."""
    if matrix.columns.documents.count < 2:
        return f"There are no intervals: the test examples come from {count_documents(matrix)}. Try --group-by example."
    sources = (
        "between seeds and " if matrix.trained else ""
    ) + f"between test documents, here {count_documents(matrix)}"
    said = f"± or brackets give the 95% interval, from the variance {sources}."
    return said + (" With one seed, it covers the test sample only." if one_seed and matrix.trained else "")


def explain_gap(matrix: Matrix, subject: str = "the model") -> str:
    """Empty if the matrix has no gap."""
    found, metric = judge_gap(matrix), matrix.metric
    if found is None:
        return ""
    gap = format_score(found.gap.value, metric)
    if found.between:
        scores = {place.tested_on: entry for place, entry in matrix.entries.items()}
        best, worst = (f"{format_score(scores[name].value, metric)} on {name}" for name in found.between)
        said = f"By {metric.name}, {subject} scores {best} and {worst}. The gap is {gap}."
    else:
        assert matrix.in_subdomain and matrix.out_of_subdomain
        other = "the other" if len(matrix.axis.subdomains) == 2 else "the others"
        said = (
            f"Trained on {plural(matrix.size, 'example')} of one subdomain, {subject} averages "
            f"{format_score(matrix.in_subdomain.value, metric)} {metric.name} on that subdomain and "
            f"{format_score(matrix.out_of_subdomain.value, metric)} on {other}. "
            f"The gap, {gap}, is what it loses on examples of a kind that it was not trained on."
        )
    lower = " Lower is better here, so a loss is a negative gap." if metric.sign < 0 else ""
    return f"{said}{lower} {_judged(matrix, found)}"


def _judged(matrix: Matrix, found: Finding) -> str:
    metric, (low, high) = matrix.metric, found.interval
    if is_undertrained(matrix):
        return f"But under {UNDERTRAINED_F1} F1 it is undertrained, and the gap says little. Raise --sizes."
    if low is None or high is None:
        if isnan(found.gap.between_documents.value):
            return "It has no interval: a subdomain's test examples all come from one document."
        return "It has no interval: the scores don't vary, and the metric's range doesn't say how far they could."
    low_text, high_text = _rounded_ends(low, high, _decimals(metric))
    interval = f"Its 95% interval, {low_text} to {high_text},"
    if found.verdict is None:
        return f"{interval} covers the test sample only. One seed earns no verdict: raise --seeds."
    if found.verdict == "gap":
        return f"{interval} leaves out zero: there is a gap."
    if found.verdict == "negligible":
        return f"{interval} lies within {negligible_within(metric):g} of zero, so it is negligible."
    if low > 0 or high < 0:
        return f"{interval} shows a gain where a loss was sought, so it is unclear. Check the axis and the samples."
    remedy = "More seeds would help more than more test examples."
    if not found.needs_seeds:
        remedy = "More test examples would help" + (" more than more seeds." if matrix.trained else ".")
    return f"{interval} allows both a gap and none, so it is unclear. {remedy}"
