"""Turns leaderboards into rows, tables and the sentences that explain them."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from subbench.analysis.estimates import Estimate
from subbench.analysis.leaderboard import Board, BoardKind, RankedModel
from subbench.analysis.matrix import Matrix
from subbench.analysis.verdicts import judge_gap
from subbench.core.design import ALL, CONTROL
from subbench.core.grouping import group_items
from subbench.core.sequences import unique
from subbench.core.wording import format_sizes, join_words
from subbench.reporting.blocks import Number, Table, TableValue
from subbench.reporting.views.numbers import NO_VALUE, format_gap, format_verdict, mark_best
from subbench.reporting.views.sentences import describe_recipe, explain_intervals

COLUMNS = (
    *("dataset", "axis", "size", "metric", "rank", "model", "seeds", "out_of_subdomain", "low", "high"),
    *("in_subdomain", "mixed", "worst", "gap", "gap_low", "gap_high", "verdict", "rank_last", "provisional", "kind"),
    *("in_subdomain_low", "in_subdomain_high", "mixed_low", "mixed_high", "worst_low", "worst_high", "worst_on"),
    *("matched_on", "trained_on"),
)
_HOW_TO_READ: dict[BoardKind, str] = {
    "trained": "Models are ranked by their mean score on the subdomains that they were not trained on (out). The gap "
    f"is their score on their own subdomain (in) minus that. Beside them stand the control ({CONTROL.name}) and the "
    "matrix's worst entry.",
    "already fine-tuned": "Models that were already fine-tuned for QA have seen every subdomain, and are ranked apart.",
    "only tested": "Checkpoints and predictions that were only tested are ranked by their worst subdomain. "
    "Their gap is the best subdomain minus the worst.",
}


def identify_board(board: Board) -> dict[str, Any]:
    """Return a flat row in which only the columns that name the board are filled."""
    return dict.fromkeys(COLUMNS) | {
        "dataset": board.study.dataset,
        "axis": board.axis.unmatched_name or None,
        "size": board.size if board.study.trains else None,
        "metric": board.metric.name,
        "kind": board.kind,
        "matched_on": board.axis.matched_on,
        "trained_on": board.row,
    }


def format_ranks(model: RankedModel) -> str:
    first_rank, last_rank = model.ranks
    return str(first_rank) if first_rank == last_rank else f"{first_rank}–{last_rank}"


def build_board_rows(board: Board) -> Iterator[dict[str, Any]]:
    """Yield a flat row for each model. A model whose matrix is half finished has a row with no numbers."""
    shared = identify_board(board)
    for model in board.ranked:
        yield shared | _collect_numbers(model) | {"provisional": board.provisional}
    for matrix in board.matrices:
        if not matrix.entries:
            yield shared | {"model": matrix.model.name, "seeds": 0}


def _collect_numbers(model: RankedModel) -> dict[str, Any]:
    """Return the columns of a flat row that depend on the model."""
    matrix = model.matrix
    row: dict[str, Any] = {"model": matrix.model.name, "seeds": len(matrix.seeds)}
    row["rank"], row["rank_last"] = model.ranks
    row["low"], row["high"] = model.score.interval()
    if matrix.out_of_subdomain:
        row["out_of_subdomain"] = matrix.out_of_subdomain.value
    if matrix.worst_place:
        row["worst_on"] = matrix.worst_place.tested_on
    estimates = {"in_subdomain": matrix.in_subdomain, "mixed": matrix.control, "worst": matrix.worst}
    for column, estimate in estimates.items():
        if estimate:
            row[column] = estimate.value
            row[f"{column}_low"], row[f"{column}_high"] = estimate.interval()
    if finding := judge_gap(matrix):
        row["gap"] = finding.gap.value
        row["gap_low"], row["gap_high"] = finding.interval
        row["verdict"] = finding.verdict
    return row


def tabulate_board(board: Board) -> Table:
    """Return a table with a line for each ranked model, and then one for each model that the board lacks."""
    header = _choose_header(board)
    marked_scores = _mark_best_scores(board)
    lines: list[list[TableValue]] = []
    for position, model in enumerate(board.ranked):
        matrix = model.matrix
        values: dict[str, TableValue] = {
            "rank": Number(position, format_ranks(model)),
            "model": matrix.model.name,
            "on": matrix.worst_place.tested_on if matrix.worst_place else "",
            "seeds": Number(len(matrix.seeds), str(len(matrix.seeds))),
            "gap": format_gap(matrix),  # No gap is marked as the best, since a model that is always wrong has none.
            "verdict": format_verdict(matrix),
        }
        values |= {heading: column[position] for heading, column in marked_scores.items()}
        lines.append([values[heading] for heading in header])
    for absent_model in board.absent:
        lines.append([absent_model.name if heading == "model" else NO_VALUE for heading in header])
    return Table(_make_title(board), header, [lines], key_columns=2, text_columns=2, wrapping_column=1)


def _choose_header(board: Board) -> list[str]:
    if not board.axis.name:
        return ["rank", "model", ALL]
    if board.study.trains:
        return ["rank", "model", "out", "in", CONTROL.name, "worst", "gap", "seeds", "verdict"]
    return ["rank", "model", "worst", "on", ALL, "gap", "verdict"]


def _mark_best_scores(board: Board) -> dict[str, list[TableValue]]:
    """Return each column of scores by its heading, with the best score marked."""
    columns: dict[str, list[Estimate | None]] = {}
    for model in board.ranked:
        for heading, score in _scores_by_heading(model.matrix).items():
            columns.setdefault(heading, []).append(score)
    return {heading: mark_best(board.metric, column) for heading, column in columns.items()}


def _scores_by_heading(matrix: Matrix) -> dict[str, Estimate | None]:
    if matrix.trained:
        return {
            "out": matrix.out_of_subdomain,
            "in": matrix.in_subdomain,
            CONTROL.name: matrix.control,
            "worst": matrix.worst,
        }
    row = matrix.untrained_row
    return {"worst": matrix.worst, ALL: row[ALL] if row else None}


def _make_title(board: Board) -> str:
    title = _describe_board(board, with_axis=True, with_size=True)
    cautions = []
    if board.provisional:
        cautions.append("provisional ranks")
    if board.recipe_differences:
        cautions.append("recipes differ")
    return f"{title} ({'; '.join(cautions)})" if cautions else title


def _describe_board(board: Board, with_axis: bool, with_size: bool) -> str:
    description = f"{board.metric.name} on {board.study.dataset}"
    if with_axis and board.axis.name:
        description += f" by {board.axis.name}"
    if with_size and board.study.trains:
        description += f", size {board.size:,}"
    if board.kind != "trained":
        description += f", {board.kind}"
    return description


def tabulate_overviews(boards: Sequence[Board]) -> Iterator[Table]:
    """Yield tables of models by axes, for boards that share their data and metric. Nothing is averaged over axes."""
    boards_with_axis = [board for board in boards if board.axis.name]
    for group in group_items(boards_with_axis, lambda board: (board.study.data, board.kind, board.metric.key)).values():
        if len({board.axis.key for board in group}) > 1:
            yield from _build_overviews(group)


def _build_overviews(boards: Sequence[Board]) -> Iterator[Table]:
    """Yield a table of the scores that models are ranked by, and one of their gaps. Each board is a column."""
    first = boards[0]
    has_one_size = len({board.size for board in boards}) == 1
    headings = [board.axis.name if has_one_size else f"{board.axis.name} at {board.size:,}" for board in boards]
    ranked_names = [model.matrix.model.name for board in boards for model in board.ranked]
    names = unique([*ranked_names, *(model.name for model in first.absent)])

    score_columns = []
    gap_columns = []
    for board in boards:
        ranked = {model.matrix.model.name: model for model in board.ranked}
        models = [ranked.get(name) for name in names]
        score_columns.append(mark_best(board.metric, [model.score if model else None for model in models]))
        gap_columns.append([format_gap(model.matrix) if model else NO_VALUE for model in models])

    subject = _describe_board(first, with_axis=False, with_size=has_one_size)
    ranked_by = "Out of subdomain" if first.study.trains else "Worst subdomain"
    for quantity, columns in {ranked_by: score_columns, "Gap": gap_columns}.items():
        lines = list(zip(names, *columns, strict=True))
        yield Table(f"{quantity} by axis: {subject}", ["model", *headings], [lines], wrapping_column=0)


def explain_boards(boards: Sequence[Board]) -> Iterator[str]:
    """Yield the sentences that say how to read the boards' tables."""
    boards = [board for board in boards if board.ranked]
    has_one_seed = any(board.provisional for board in boards)
    rank_ranges = [model.ranks for board in boards for model in board.ranked]

    yield from unique(_HOW_TO_READ[board.kind] for board in boards if board.axis.name)
    yield from unique(explain_intervals(board.ranked[0].matrix, has_one_seed) for board in boards)
    if any(first_rank != last_rank for first_rank, last_rank in rank_ranges):
        yield "A range of ranks is a tie: paired tests, with Holm's correction, can't tell those models apart."
    if has_one_seed:
        yield "Ranks are provisional where a model has one seed, which says nothing about the noise of training."
    if models_by_recipe := _group_by_differing_recipe(boards):
        parts = [f"{recipe} for {join_words(models)}" for recipe, models in models_by_recipe.items()]
        yield f"Where recipes differ, a rank is that of a model with its recipe: {'; '.join(parts)}."


def _group_by_differing_recipe(boards: Sequence[Board]) -> Mapping[str, Sequence[str]]:
    """Return the names of the models that are ranked against another recipe, by how their own recipe differs."""
    boards = [board for board in boards if board.recipe_differences]
    options = unique(option for board in boards for option in board.recipe_differences)
    models = [model.matrix.model for board in boards for model in board.ranked]
    recipes = {model.name: describe_recipe(model, options) for model in models}
    names = [name for name, recipe in recipes.items() if recipe]
    return group_items(names, lambda name: recipes[name])


def explain_hidden_boards(boards: Sequence[Board], shown: Sequence[Board]) -> Iterator[str]:
    """Yield a sentence on the flags that show the other boards, if any has another size or metric."""
    shown_sizes = [(board.axis, board.size) for board in shown]
    shown_metrics = [(board.axis, board.metric) for board in shown]
    other_sizes = sorted({board.size for board in boards if (board.axis, board.size) not in shown_sizes})
    other_metrics = unique(board.metric.name for board in boards if (board.axis, board.metric) not in shown_metrics)
    hints = []
    if other_sizes:
        hints.append(f"--size shows the other sizes ({format_sizes(other_sizes)})")
    if other_metrics:
        hints.append(f"--metric shows {', '.join(other_metrics)}")
    if hints:
        yield f"A table ranks one size by one metric. {', and '.join(hints)}. JSON and CSV have them all."
