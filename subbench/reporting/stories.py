"""All that a report has to say about one model on one axis."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

from subbench.analysis.contrasts import Contrasts, contrasts
from subbench.analysis.habits import Habits, habits
from subbench.analysis.matrix import Matrix
from subbench.core.grouping import grouped
from subbench.study.shelf import Shelf


@dataclass(frozen=True)
class Story:
    """`matrices` are those of every size and metric. The rest is about one `matrix` of them, if that is complete."""

    matrices: Sequence[Matrix]
    matrix: Matrix
    habits: Habits | None
    contrasts: Sequence[Contrasts]


def stories(found: Sequence[Matrix], shelf: Shelf) -> Iterator[Story]:
    """Each is about the largest complete matrix of the first ranked metric."""
    groups = grouped(found, lambda matrix: (matrix.study.data, matrix.axis.key, matrix.model.name))
    examples = cache(shelf.test_examples)
    for group in groups.values():
        if begun := [matrix for matrix in group if any(matrix.rows.values())]:
            matrix = max(
                begun, key=lambda m: (bool(m.entries), bool(m.metric.sign), -m.study.metrics.index(m.metric), m.size)
            )
            complete = matrix.trained and bool(matrix.entries)
            texts = examples(matrix.study.test) if complete and matrix.metric.sign else None
            quoted = list(contrasts(matrix, shelf, texts)) if texts else []
            yield Story(group, matrix, habits(matrix, shelf) if complete else None, quoted)
