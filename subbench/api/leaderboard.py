"""`subbench leaderboard`."""

from functools import partial
from typing import Any

from subbench.core.errors import SubbenchError
from subbench.reporting.results import Results
from subbench.study.settings import Stores, view_for


def leaderboard(*stores: Stores, **settings: Any) -> Results:
    """Rank the models of one or more stores. The arguments are those of `subbench leaderboard`.

    The rows have every size and metric that the filters let through. The tables have one of each for an axis.
    """
    from subbench.api.start import shelf_of

    view, shelf = view_for("leaderboard", settings), shelf_of(stores)

    from subbench.analysis.boards import boards, featured
    from subbench.analysis.selection import selected
    from subbench.reporting import leaderboards
    from subbench.reporting.commands import filling
    from subbench.reporting.examples import per_example
    from subbench.reporting.notes import study_notes

    matrices = selected(shelf, view)
    if not (found := boards(matrices)):
        raise SubbenchError(f"{matrices[0].metric.name} only describes predictions, so it ranks no model. Try f1.")
    shown = featured(found, every_size=bool(view.size), every_metric=bool(view.metric))
    blocks = [*map(leaderboards.table, shown), *leaderboards.overviews(shown)]
    notes = [
        *leaderboards.key(shown),
        *leaderboards.left_out(found, shown),
        *study_notes(matrices, shelf),
        *filling(shown, shelf),
    ]
    rows = [row for board in found for row in leaderboards.rows(board)]
    return Results(leaderboards.COLUMNS, rows, blocks, notes, view.format, partial(per_example, matrices, shelf))
