"""All that a report has to say about one model on one axis."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from subbench.analysis.error_examples import ErrorExamples, find_error_examples
from subbench.analysis.matrix import Matrix
from subbench.analysis.prediction_bias import PredictionBias, measure_bias
from subbench.core.grouping import group_items


@dataclass(frozen=True)
class Section:
    """`matrices` are those of every size and metric. The rest is about one `matrix` of them, if that is complete."""

    matrices: Sequence[Matrix]
    matrix: Matrix
    habits: PredictionBias | None
    contrasts: Sequence[ErrorExamples]


def build_sections(found: Sequence[Matrix]) -> Iterator[Section]:
    """Each is about the largest complete matrix of the first ranked metric."""
    groups = group_items(found, lambda matrix: (matrix.study.data, matrix.axis.key, matrix.model.name))
    for group in groups.values():
        if begun := [matrix for matrix in group if matrix.has_scores]:
            matrix = max(
                begun, key=lambda m: (bool(m.entries), bool(m.metric.sign), -m.study.metrics.index(m.metric), m.size)
            )
            complete = matrix.trained and bool(matrix.entries)
            quoted = list(find_error_examples(matrix)) if complete else []
            yield Section(group, matrix, measure_bias(matrix) if complete else None, quoted)
