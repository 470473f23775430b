"""The paper's comparisons: scores against the training size, and the lengths of predictions."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import nan
from statistics import fmean
from typing import Literal

from subbench.analysis.matrix import Matrix
from subbench.study.records import AxisRecord, StudyRecord
from subbench.study.shelf import Shelf

Comparison = Literal["ratio", "difference"]


def compared_rows(axis: AxisRecord) -> tuple[str, str]:
    """For an axis of two subdomains. The paper takes short from long, and back from front."""
    first, second = axis.subdomains
    return (second, first) if (first, second) == ("short", "long") else (first, second)


def comparison(by_size: Sequence[Matrix], tested_on: str, kind: Comparison) -> list[float]:
    """Two rows within one column, at each size. NaN where a cell is missing or the divisor is zero."""
    values = []
    for matrix in by_size:
        one, other = (matrix.rows[name] for name in compared_rows(matrix.axis))
        if not (one and other and matrix.complete):
            values.append(nan)
        elif kind == "difference":
            values.append(one.scores[tested_on] - other.scores[tested_on])
        else:
            values.append(one.scores[tested_on] / other.scores[tested_on] if other.scores[tested_on] else nan)
    return values


def curve(by_size: Sequence[Matrix], trained_on: str, tested_on: str) -> list[float]:
    return [row.scores[tested_on] if (row := matrix.rows.get(trained_on)) else nan for matrix in by_size]


@dataclass(frozen=True)
class PredictedLength:
    """The mean words in a prediction on the whole test split, by training subdomain."""

    axis: str
    size: int
    seeds: int
    words: dict[str, float]


def predicted_lengths(study: StudyRecord, model: str, shelf: Shelf) -> Iterator[PredictedLength]:
    """For each axis, at the largest size at which every subdomain has a cell from one seed."""
    for axis in study.axes:
        keys = {
            (cell.size, cell.seed, cell.trained_on): cell.key
            for cell in study.cells
            if (cell.model, cell.axis) == (model, axis.name) and shelf.has_cell(cell.key)
        }
        done = {(size, seed) for size, seed, _ in keys if all((size, seed, name) in keys for name in axis.subdomains)}
        if done:
            size = max(done)[0]
            seeds = [seed for at, seed in done if at == size]
            words = {
                name: fmean(fmean(shelf.predicted_words(keys[size, seed, name])) for seed in seeds)
                for name in axis.subdomains
            }
            yield PredictedLength(axis.name, size, len(seeds), words)
