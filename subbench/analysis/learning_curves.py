"""The paper's comparisons: scores against the training size."""

from collections.abc import Sequence
from typing import Literal

from subbench.analysis.estimates import Estimate, ratio
from subbench.analysis.matrix import Matrix
from subbench.store.records import AxisRecord

Comparison = Literal["ratio", "difference"]


def compared_rows(axis: AxisRecord) -> tuple[str, str]:
    """For an axis of two subdomains. The paper takes short from long, and back from front."""
    first, second = axis.subdomains
    return (second, first) if (first, second) == ("short", "long") else (first, second)


def comparison(matrix: Matrix, tested_on: str, kind: Comparison) -> Estimate | None:
    """Two rows within one column. None where a cell is missing or the divisor is zero."""
    one, other = (matrix.rows.get(name) for name in compared_rows(matrix.axis))
    if not (one and other and matrix.entries):
        return None
    return one[tested_on].minus(other[tested_on]) if kind == "difference" else ratio(one[tested_on], other[tested_on])


def curve(by_size: Sequence[Matrix], trained_on: str, tested_on: str) -> list[Estimate | None]:
    return [row[tested_on] if (row := matrix.rows.get(trained_on)) else None for matrix in by_size]
