"""Leaderboards. One holds only what shares the training data, the test examples, the subdomains and the size."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, get_args

from subbench.analysis.estimates import Estimate
from subbench.analysis.loaded_study import LoadedStudy
from subbench.analysis.matrix import Matrix
from subbench.analysis.ranks import rank_ranges
from subbench.core.grouping import group_items
from subbench.core.options import options_of
from subbench.core.recipe import Recipe
from subbench.store.records import AxisRecord, MetricRecord, ModelRecord, StudyRecord

BoardKind = Literal["trained", "already fine-tuned", "only tested"]


@dataclass(frozen=True)
class RankedModel:
    """`score` is what it is ranked by: out of subdomain or, if it was only tested, on its worst subdomain."""

    matrix: Matrix
    score: Estimate
    ranks: tuple[int, int]


@dataclass(frozen=True, eq=False)
class Board:
    loaded: LoadedStudy
    axis: AxisRecord
    size: int
    metric: MetricRecord
    kind: BoardKind
    matrices: Sequence[Matrix]

    @property
    def study(self) -> StudyRecord:
        return self.loaded.record

    @cached_property
    def ranked(self) -> list[RankedModel]:
        """The models whose matrices are complete, the best first."""
        scored = []
        for matrix in self.matrices:
            if score := matrix.out_of_subdomain if matrix.trained else matrix.worst:
                scored.append((matrix, score))
        scored.sort(key=lambda pair: (-self.metric.sign * pair[1].value, pair[0].model.name))
        ranges = rank_ranges([score for _, score in scored], self.metric.sign)
        return [RankedModel(matrix, score, ranks) for (matrix, score), ranks in zip(scored, ranges, strict=True)]

    @property
    def absent(self) -> list[ModelRecord]:
        """The models on this data that have no complete matrix here."""
        ranked_names = {model.matrix.model.name for model in self.ranked}
        candidates = [model for model in self.study.models if _kind_of(self.study, model) == self.kind]
        return [model for model in candidates if model.name not in ranked_names]

    @property
    def recipe_differences(self) -> list[str]:
        """The options of the recipe in which the ranked models differ."""
        recipes = [model.matrix.model.options for model in self.ranked]
        values = {name: {repr(recipe[name]) for recipe in recipes if name in recipe} for name in options_of(Recipe)}
        return [name for name in values if len(values[name]) > 1]

    @property
    def provisional(self) -> bool:
        """Whether a trained model has only one seed."""
        return any(model.matrix.trained and len(model.score.seeds) == 1 for model in self.ranked)


def build_boards(matrices: Iterable[Matrix]) -> list[Board]:
    """A metric that only describes predictions gets no board."""
    rankable = (matrix for matrix in matrices if matrix.metric.sign)
    boards = []
    for group in group_items(rankable, _what_must_be_equal).values():
        first = group[0]
        kind = _kind_of(first.study, first.model)
        boards.append(Board(first.loaded, first.axis, first.size, first.metric, kind, group))
    return sorted(boards, key=lambda board: get_args(BoardKind).index(board.kind))


def default_boards(boards: Sequence[Board], every_size: bool = False, every_metric: bool = False) -> list[Board]:
    """Choose one board for each axis: by the first metric, at the largest of the sizes that rank the most models."""

    def subject(board: Board) -> Hashable:
        size = board.size if every_size else None
        metric = board.metric.key if every_metric else None
        return board.study.data, board.axis.key, board.kind, size, metric

    def preference(board: Board) -> tuple[int, int, int]:
        size = board.size if board.ranked else -board.size  # Of unfinished boards, the smallest is nearest to done.
        return len(board.ranked), -board.study.metrics.index(board.metric), size

    return [max(group, key=preference) for group in group_items(boards, subject).values()]


def _what_must_be_equal(matrix: Matrix) -> Hashable:
    return matrix.study.data, matrix.axis.key, matrix.size, matrix.metric.key, _kind_of(matrix.study, matrix.model)


def _kind_of(study: StudyRecord, model: ModelRecord) -> BoardKind:
    if not study.trains:
        return "only tested"
    return "already fine-tuned" if model.fine_tuned else "trained"
