"""The paper's comparisons: scores against the training size."""

from collections.abc import Sequence
from typing import Literal

from subbench.analysis.contrasts import row_contrast
from subbench.analysis.estimates import Estimate, ratio
from subbench.analysis.matrix import Matrix
from subbench.store.records import AxisRecord

Comparison = Literal["ratio", "difference"]


def compared_rows(axis: AxisRecord) -> tuple[str, str]:
    """Order an axis's two subdomains as the paper does: it takes short from long, and back from front."""
    first, second = axis.subdomains
    return (second, first) if (first, second) == ("short", "long") else (first, second)


def compare_rows(matrix: Matrix, tested_on: str, kind: Comparison) -> Estimate | None:
    """Compare the two rows within one column. Return None where a cell is missing or the divisor is zero."""
    if not matrix.entries:
        return None
    contrast = row_contrast(*compared_rows(matrix.axis), tested_on)
    if kind == "difference":
        return matrix.estimate(contrast)
    dividend = matrix.mean_of(contrast.first)
    divisor = matrix.mean_of(contrast.second)
    return ratio(dividend, divisor) if dividend and divisor else None


def learning_curve(by_size: Sequence[Matrix], trained_on: str, tested_on: str) -> list[Estimate | None]:
    """Return one entry's score at each size."""
    rows = [matrix.rows.get(trained_on) for matrix in by_size]
    return [row[tested_on] if row else None for row in rows]
