"""Leaderboards. One holds only what shares the training data, the test examples, the subdomains and the size."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from subbench.analysis.estimates import Estimate
from subbench.analysis.matrix import Matrix
from subbench.analysis.ranks import rank_ranges
from subbench.core.grouping import group_items
from subbench.core.options import options_of
from subbench.core.recipe import Recipe
from subbench.store.records import AxisRecord, MetricRecord, ModelRecord, StudyRecord

BoardKind = Literal["trained", "already fine-tuned", "only tested"]
_KINDS: Sequence[BoardKind] = ("trained", "already fine-tuned", "only tested")


@dataclass(frozen=True)
class RankedModel:
    """`score` is what it is ranked by: out of subdomain or, if it was only tested, on its worst subdomain."""

    matrix: Matrix
    score: Estimate
    ranks: tuple[int, int]


@dataclass(frozen=True, eq=False)
class Board:
    study: StudyRecord
    axis: AxisRecord
    size: int
    metric: MetricRecord
    kind: BoardKind
    matrices: Sequence[Matrix]

    @cached_property
    def entries(self) -> list[RankedModel]:
        """The complete matrices, best first."""
        scored = [(m, score) for m in self.matrices if (score := m.out_of_subdomain if m.trained else m.worst)]
        scored.sort(key=lambda pair: (-self.metric.sign * pair[1].value, pair[0].model.name))
        ranges = rank_ranges([score for _, score in scored], self.metric.sign)
        return [RankedModel(matrix, score, ranks) for (matrix, score), ranks in zip(scored, ranges, strict=True)]

    @property
    def absent(self) -> list[ModelRecord]:
        """The models on this data that have no complete matrix here."""
        ranked = {entry.matrix.model.name for entry in self.entries}
        return [m for m in self.study.models if _kind(self.study, m) == self.kind and m.name not in ranked]

    @property
    def recipe_differences(self) -> list[str]:
        """The options of the recipe in which its ranked models differ."""
        recipes = [entry.matrix.model.options for entry in self.entries]
        return [name for name in options_of(Recipe) if len({repr(one[name]) for one in recipes if name in one}) > 1]

    @property
    def provisional(self) -> bool:
        return any(entry.matrix.trained and len(entry.score.seeds) == 1 for entry in self.entries)


def build_boards(matrices: Iterable[Matrix]) -> list[Board]:
    ranked = (matrix for matrix in matrices if matrix.metric.sign)
    groups = group_items(ranked, lambda m: (m.study.data, m.axis.key, m.size, m.metric.key, _kind(m.study, m.model)))
    found = [
        Board(first.study, first.axis, first.size, first.metric, _kind(first.study, first.model), group)
        for group in groups.values()
        for first in group[:1]
    ]
    return sorted(found, key=lambda board: _KINDS.index(board.kind))


def default_boards(found: Sequence[Board], every_size: bool = False, every_metric: bool = False) -> list[Board]:
    """One for each axis: by the first metric, at the largest of the sizes that rank the most models."""
    groups = group_items(
        found, lambda b: (b.study.data, b.axis.key, b.kind, every_size and b.size, every_metric and b.metric.key)
    )
    return [
        max(group, key=lambda b: (len(b.entries), -b.study.metrics.index(b.metric), b.size if b.entries else -b.size))
        for group in groups.values()
    ]


def _kind(study: StudyRecord, model: ModelRecord) -> BoardKind:
    return "only tested" if study.train is None else "already fine-tuned" if model.fine_tuned else "trained"
