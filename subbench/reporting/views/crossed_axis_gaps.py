"""Each factor's own gap in a crossing of axes."""

from collections.abc import Iterator, Sequence
from typing import Any

from subbench.analysis.matrix import Matrix
from subbench.analysis.verdicts import judge_factors
from subbench.core.wording import join_words
from subbench.reporting.blocks import Block, Table, TableValue, label_group
from subbench.reporting.views.numbers import NO_VERDICT, format_estimate, format_score


def show_factor_gaps(by_size: Sequence[Matrix]) -> Iterator[Block]:
    """For one model and metric, yield a table of the factors' gaps, and a sentence on the largest size."""
    by_size = [matrix for matrix in by_size if judge_factors(matrix)]
    if not by_size:
        return
    groups = []
    for matrix in by_size:
        lines: list[list[TableValue]] = [
            [factor, format_estimate(finding.gap, matrix.metric), finding.verdict or NO_VERDICT]
            for factor, finding in judge_factors(matrix).items()
        ]
        groups.append(label_group([f"{matrix.size:,}"], lines))
    largest = by_size[-1]
    title = f"Each factor's own gap in {largest.metric.name}: {largest.model.marked_name} on {largest.study.dataset}"
    yield Table(title, ["size", "factor", "gap", "verdict"], groups, key_columns=2, text_columns=2)
    gaps = [
        f"{format_score(finding.gap.value, largest.metric)} for {factor}"
        for factor, finding in judge_factors(largest).items()
    ]
    yield f"Where only one factor differs from what was trained on, the gap is {join_words(gaps)}."


def collect_factor_gaps(matrix: Matrix) -> dict[str, Any]:
    """Return the columns of flat results that hold the factors' gaps. Only a crossing has any."""
    columns: dict[str, Any] = {}
    for factor, finding in judge_factors(matrix).items():
        columns[f"gap[{factor}]"] = finding.gap.value
        columns[f"gap_low[{factor}]"], columns[f"gap_high[{factor}]"] = finding.interval
        columns[f"verdict[{factor}]"] = finding.verdict
    return columns
