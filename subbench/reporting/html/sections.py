"""Gathers all that a report has to say about one model on one axis."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from subbench.analysis.error_examples import ErrorExamples, find_error_examples
from subbench.analysis.matrix import Matrix
from subbench.analysis.mixtures import MixtureCurve, find_mixture_curves
from subbench.analysis.prediction_bias import PredictionBias, measure_bias
from subbench.core.grouping import group_items


@dataclass(frozen=True)
class Section:
    """One model on one axis, with its `matrices` of every size and metric.

    The `bias` and the `error_examples` are those of the `main_matrix`, if that is trained and complete.
    """

    matrices: Sequence[Matrix]
    main_matrix: Matrix
    bias: PredictionBias | None = None
    error_examples: Sequence[ErrorExamples] = ()

    @cached_property
    def mixture_curves(self) -> list[MixtureCurve]:
        """Each subdomain's curve at the largest size that has one, by the main matrix's metric."""
        matrices = [matrix for matrix in self.matrices if matrix.metric == self.main_matrix.metric]
        matrices.sort(key=lambda matrix: matrix.size)
        curves = {curve.subdomain: curve for matrix in matrices for curve in find_mixture_curves(matrix)}
        return list(curves.values())


def build_sections(matrices: Sequence[Matrix]) -> Iterator[Section]:
    """Yield a section for each model and axis that has any score."""
    groups = group_items(matrices, lambda matrix: (matrix.study.data, matrix.axis.key, matrix.model.name))
    for group in groups.values():
        scored = [matrix for matrix in group if matrix.has_scores]
        if not scored:
            continue
        main_matrix = max(scored, key=_preference)
        if main_matrix.trained and main_matrix.entries:
            yield Section(group, main_matrix, measure_bias(main_matrix), list(find_error_examples(main_matrix)))
        else:
            yield Section(group, main_matrix)


def _preference(matrix: Matrix) -> tuple[bool, bool, int, int]:
    """Prefer a complete matrix, then the first of the metrics that rank models, and then the largest size."""
    return bool(matrix.entries), bool(matrix.metric.sign), -matrix.study.metrics.index(matrix.metric), matrix.size
