"""`subbench leaderboard`."""

from functools import partial
from typing import Any

from subbench.core.errors import SubbenchError
from subbench.core.sequences import unique
from subbench.reporting.blocks import Block
from subbench.reporting.results import Results
from subbench.study.settings import Stores, view_settings_for


def leaderboard(*stores: Stores, **settings: Any) -> Results:
    """Rank the models of one or more stores. The arguments are those of `subbench leaderboard`.

    The rows have every size and metric that the filters let through. The tables have one of each for an axis.
    """
    from subbench.api.context import open_stores

    view = view_settings_for("leaderboard", settings)
    store_set = open_stores(stores)

    from subbench.analysis.leaderboard import build_boards, build_row_boards, default_boards
    from subbench.api.new_axes import load_view
    from subbench.reporting.per_example import tabulate_per_example
    from subbench.reporting.views import leaderboard as tables
    from subbench.reporting.views.crossed_axis_gaps import show_factor_gaps
    from subbench.reporting.views.notes import collect_study_notes
    from subbench.reporting.views.rerun_commands import commands_for_missing
    from subbench.reporting.views.row_boards import build_row_board_rows, explain_row_boards, show_row_boards

    matrices = load_view(store_set, view)
    boards = build_boards(matrices)
    row_boards = build_row_boards(matrices)
    if not boards and not row_boards:
        raise SubbenchError(f"{matrices[0].metric.name} only describes predictions, so it ranks no model. Try f1.")
    shown = default_boards(boards, every_size=bool(view.size), every_metric=bool(view.metric))
    blocks: list[Block] = []
    for board in shown:
        blocks.append(tables.tabulate_board(board))
        for matrix in board.matrices:
            blocks += show_factor_gaps([matrix])
    blocks += tables.tabulate_overviews(shown)
    blocks += show_row_boards(row_boards, every_metric=bool(view.metric))
    notes = unique([*tables.explain_boards(shown), *explain_row_boards(row_boards)])
    notes += tables.explain_hidden_boards(boards, shown)
    notes += collect_study_notes(matrices)
    notes += commands_for_missing(shown)
    rows = [row for board in boards for row in tables.build_board_rows(board)]
    rows += [row for board in row_boards for row in build_row_board_rows(board)]
    return Results(tables.COLUMNS, rows, blocks, notes, view.format, partial(tabulate_per_example, matrices))
