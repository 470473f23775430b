"""Leaderboards. One holds only what shares the training data, the test examples, the subdomains and the size."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, get_args

from subbench.analysis.contrasts import row_places
from subbench.analysis.estimates import Estimate
from subbench.analysis.loaded_study import LoadedStudy
from subbench.analysis.matrix import Matrix
from subbench.analysis.ranks import rank_ranges
from subbench.analysis.worst_subdomain import find_worst
from subbench.core.grouping import group_items
from subbench.core.options import options_of
from subbench.core.recipe import Recipe
from subbench.core.sequences import unique
from subbench.store.records import AxisRecord, MetricRecord, ModelRecord, StudyRecord

BoardKind = Literal["trained", "already fine-tuned", "only tested"]


@dataclass(frozen=True)
class RankedModel:
    """`score` is what it is ranked by: out of subdomain or, if it is judged by one row, on its worst subdomain."""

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
    row: str | None = None
    """The one training set that it ranks models by, such as a mixture. Most boards rank whole matrices."""

    @property
    def study(self) -> StudyRecord:
        return self.loaded.record

    @cached_property
    def ranked(self) -> list[RankedModel]:
        """The models whose matrices are complete, the best first."""
        scored = []
        for matrix in self.matrices:
            if score := self._score(matrix):
                scored.append((matrix, score))
        scored.sort(key=lambda pair: (-self.metric.sign * pair[1].value, pair[0].model.name))
        ranges = rank_ranges([score for _, score in scored], self.metric.sign)
        return [RankedModel(matrix, score, ranks) for (matrix, score), ranks in zip(scored, ranges, strict=True)]

    def _score(self, matrix: Matrix) -> Estimate | None:
        if self.row is not None:
            entries = matrix.read_entries(row_places(matrix.design, self.row))
            return find_worst(list(entries.values()), self.metric.sign) if entries else None
        return matrix.out_of_subdomain if matrix.trained else matrix.worst

    @property
    def absent(self) -> list[ModelRecord]:
        """The models on this data that have no complete matrix here. A board of one row expects no other model."""
        if self.row is not None:
            return [matrix.model for matrix in self.matrices if not matrix.rows[self.row]]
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
    rankable = (matrix for matrix in matrices if matrix.metric.sign and (matrix.seeks_the_gap or not matrix.trained))
    boards = []
    for group in group_items(rankable, _what_must_be_equal).values():
        first = group[0]
        kind = _kind_of(first.study, first.model)
        boards.append(Board(first.loaded, first.axis, first.size, first.metric, kind, group))
    return sorted(boards, key=lambda board: get_args(BoardKind).index(board.kind))


def build_row_boards(matrices: Iterable[Matrix]) -> list[Board]:
    """Make a board for each trained row that has no part in a gap's matrix, such as a mixture."""
    rankable = (matrix for matrix in matrices if matrix.metric.sign and matrix.trained)
    boards = []
    for group in group_items(rankable, _what_must_be_equal).values():
        first = group[0]
        kind = _kind_of(first.study, first.model)
        for row in unique(row for matrix in group for row in matrix.rows_beside_the_gap):
            having_the_row = [matrix for matrix in group if row in matrix.rows]
            boards.append(Board(first.loaded, first.axis, first.size, first.metric, kind, having_the_row, row))
    return boards


def default_boards(boards: Sequence[Board], every_size: bool = False, every_metric: bool = False) -> list[Board]:
    """Choose one board for each axis: by the first metric, at the largest of the sizes that rank the most models."""

    def subject(board: Board) -> Hashable:
        size = board.size if every_size else None
        metric = board.metric.key if every_metric else None
        return board.study.data, board.axis.key, board.kind, board.row, size, metric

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
