"""The part of a leaderboard that ranks models by one training set, such as a mixture."""

from collections.abc import Iterator, Sequence
from typing import Any

from subbench.analysis.leaderboard import Board
from subbench.analysis.matrix import Matrix
from subbench.analysis.mixtures import find_mixture_curves
from subbench.core.grouping import group_items
from subbench.core.sequences import unique
from subbench.core.wording import plural
from subbench.reporting.blocks import Block, Table, TableValue, label_group
from subbench.reporting.views.leaderboard import format_ranks, identify_board
from subbench.reporting.views.mixtures import show_curves
from subbench.reporting.views.numbers import format_estimate
from subbench.reporting.views.sentences import explain_intervals


def build_row_board_rows(board: Board) -> Iterator[dict[str, Any]]:
    """Yield a flat row for each model, with the columns of any other leaderboard."""
    assert board.row is not None
    for model in board.ranked:
        scores = model.matrix.rows[board.row] or {}
        low, high = model.score.interval()
        yield identify_board(board) | {
            "model": model.matrix.model.name,
            "seeds": len(model.score.seeds),
            "rank": model.ranks[0],
            "rank_last": model.ranks[1],
            "provisional": board.provisional,
            "low": low,
            "high": high,
            "worst": model.score.value,
            "worst_low": low,
            "worst_high": high,
            "worst_on": min(board.axis.subdomains, key=lambda name: board.metric.sign * scores[name].value),
        }


def show_row_boards(boards: Sequence[Board], every_metric: bool) -> Iterator[Block]:
    """For each axis, yield its mixtures' curves, and a table of the rows that those don't already show."""
    for group in _group_boards(boards, every_metric):
        yield from show_curves(_list_matrices(group))
        yield from tabulate_row_boards(group)


def tabulate_row_boards(boards: Sequence[Board]) -> Iterator[Table]:
    """For each axis and its first metric, yield a table of the rows that rank several models or lie on no curve."""
    for group in _group_boards(boards, every_metric=False):
        curves = [curve for matrix in _list_matrices(group) for curve in find_mixture_curves(matrix)]
        on_a_curve = {(curve.matrix.size, point.row) for curve in curves for point in curve.points}
        ranked = [board for board in group if board.ranked]
        shown = [board for board in ranked if len(board.ranked) > 1 or (board.size, board.row) not in on_a_curve]
        if shown:
            yield _tabulate(shown)


def _group_boards(boards: Sequence[Board], every_metric: bool) -> Iterator[list[Board]]:
    for of_axis in group_items(boards, lambda board: (board.study.data, board.axis.key, board.kind)).values():
        by_metric = list(group_items(of_axis, lambda board: board.metric.key).values())
        yield from by_metric if every_metric else by_metric[:1]


def _list_matrices(boards: Sequence[Board]) -> list[Matrix]:
    return unique(matrix for board in boards for matrix in board.matrices)


def explain_row_boards(boards: Sequence[Board]) -> Iterator[str]:
    ranked = [board for board in boards if board.ranked]
    if any(len(board.ranked) > 1 for board in ranked):
        yield "Models that were trained on the same row, such as a mixture, are ranked by their worst subdomain."
    for board in ranked:
        yield explain_intervals(board.ranked[0].matrix, board.provisional)
    unfinished = sum(len(board.absent) for board in boards if board.metric == boards[0].metric)
    if unfinished:
        yield f"Not finished, so not shown: {plural(unfinished, 'row')} of --train-on. Run their studies again."


def _tabulate(boards: Sequence[Board]) -> Table:
    first = boards[0]
    columns = list(first.matrices[0].columns.counts)
    groups = []
    for board in boards:
        assert board.row is not None
        lines: list[list[TableValue]] = []
        for model in board.ranked:
            row = model.matrix.rows[board.row] or {}
            scores = [format_estimate(row[column], board.metric) for column in columns]
            lines.append([model.matrix.model.marked_name, format_ranks(model), *scores])
        groups.append(label_group([board.row, f"{board.size:,}"], lines))
    title = f"{first.metric.name} on {first.study.dataset} by {first.axis.name}, for each training set"
    return Table(
        title,
        ["trained on", "size", "model", "rank", *columns],
        groups,
        key_columns=3,
        text_columns=3,
        wrapping_column=2,
    )
