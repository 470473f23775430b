"""Leaderboards as rows and tables."""

from collections.abc import Iterator, Sequence
from typing import Any

from subbench.analysis.estimates import Estimate
from subbench.analysis.leaderboard import Board, BoardKind, RankedModel
from subbench.analysis.matrix import Matrix
from subbench.analysis.verdicts import judge_gap
from subbench.core.design import ALL
from subbench.core.grouping import group_items
from subbench.core.wording import format_sizes, join_words
from subbench.reporting.blocks import Number, Table, TableValue
from subbench.reporting.html.methods import recipe_in_words
from subbench.reporting.views.sentences import NO_VALUE, explain_intervals, format_gap, mark_best

COLUMNS = (
    *("dataset", "axis", "size", "metric", "rank", "model", "seeds", "out_of_subdomain", "low", "high"),
    *("in_subdomain", "mixed", "worst", "gap", "gap_low", "gap_high", "verdict", "rank_last", "provisional", "kind"),
    *("in_subdomain_low", "in_subdomain_high", "mixed_low", "mixed_high", "worst_low", "worst_high", "worst_on"),
)
_TRAINED = ("out", "in", "mixed", "worst", "gap", "seeds", "verdict")
_TESTED = ("worst", "on", ALL, "gap", "verdict")
_KEYS: dict[BoardKind, str] = {
    "trained": "Models are ranked by their mean score on the subdomains that they were not trained on (out). The gap "
    "is their score on their own subdomain (in) minus that. Beside them stand the control (mixed) and the matrix's "
    "worst entry.",
    "already fine-tuned": "Models that were already fine-tuned for QA have seen every subdomain, and are ranked apart.",
    "only tested": "Checkpoints and predictions that were only tested are ranked by their worst subdomain. "
    "Their gap is the best subdomain minus the worst.",
}


def board_rows(board: Board) -> Iterator[dict[str, Any]]:
    """A model whose matrix is half finished has a row with no numbers."""
    place = {
        "dataset": board.study.dataset,
        "axis": board.axis.name or None,
        "size": board.size or None,
        "metric": board.metric.name,
        "kind": board.kind,
    }
    for entry in board.ranked:
        yield dict.fromkeys(COLUMNS) | place | _numbers(entry, board.provisional)
    for matrix in (matrix for matrix in board.matrices if not matrix.entries):
        yield dict.fromkeys(COLUMNS) | place | {"model": matrix.model.name, "seeds": 0}


def _numbers(entry: RankedModel, provisional: bool) -> dict[str, Any]:
    matrix, found = entry.matrix, judge_gap(entry.matrix)
    values: dict[str, Any] = {
        "model": matrix.model.name,
        "seeds": len(matrix.seeds),
        "provisional": provisional,
        "out_of_subdomain": matrix.out_of_subdomain and matrix.out_of_subdomain.value,
        "worst_on": matrix.worst_place and matrix.worst_place[1],
    }
    (values["rank"], values["rank_last"]), (values["low"], values["high"]) = entry.ranks, entry.score.interval()
    for name, estimate in {"in_subdomain": matrix.in_subdomain, "mixed": matrix.control, "worst": matrix.worst}.items():
        if estimate:
            values[name], (values[f"{name}_low"], values[f"{name}_high"]) = estimate.value, estimate.interval()
    if found:
        values["gap"], values["verdict"] = found.gap.value, found.verdict
        values["gap_low"], values["gap_high"] = found.interval
    return values


def board_table(board: Board) -> Table:
    """No gap is marked as the best: a model that is always wrong has none."""
    header = ["rank", "model", *(_TESTED if board.kind == "only tested" else _TRAINED)]
    if not board.axis.name:
        header = ["rank", "model", ALL]
    scores = [_scores(entry.matrix) for entry in board.ranked]
    marked = {name: mark_best(board.metric, [own[name] for own in scores]) for own in scores[:1] for name in own}
    lines: list[list[TableValue]] = []
    for at, entry in enumerate(board.ranked):
        (first, last), matrix = entry.ranks, entry.matrix
        cells: dict[str, TableValue] = {
            "rank": Number(at, f"{first}" if first == last else f"{first}–{last}"),
            "model": matrix.model.name,
            "on": matrix.worst_place[1] if matrix.worst_place else "",
            "seeds": Number(len(matrix.seeds), str(len(matrix.seeds))),
            **{name: column[at] for name, column in marked.items()},
        }
        cells["gap"], cells["verdict"] = format_gap(matrix)
        lines.append([cells[name] for name in header])
    lines += [[model.name if name == "model" else NO_VALUE for name in header] for model in board.absent]
    return Table(board_title(board), header, [lines], keys=2, text=2, wraps=1)


def _scores(matrix: Matrix) -> dict[str, Estimate | None]:
    if matrix.trained:
        return {
            "out": matrix.out_of_subdomain,
            "in": matrix.in_subdomain,
            "mixed": matrix.control,
            "worst": matrix.worst,
        }
    return {"worst": matrix.worst, ALL: row[ALL] if (row := matrix.untrained_row) else None}


def board_title(board: Board) -> str:
    said = _caption(board, board.axis.name, board.size)
    cautions = {"provisional ranks": board.provisional, "recipes differ": board.recipe_differences}
    caution = "; ".join(words for words, applies in cautions.items() if applies)
    return f"{said} ({caution})" if caution else said


def _caption(board: Board, axis: str, size: int) -> str:
    parts = [f"{board.metric.name} on {board.study.dataset}" + (f" by {axis}" if axis else "")]
    if size:
        parts.append(f"size {size:,}")
    if board.kind != "trained":
        parts.append(board.kind)
    return ", ".join(parts)


def overview_tables(boards: Sequence[Board]) -> Iterator[Table]:
    """Models by axes, for boards that share their data and their metric. Nothing is averaged over axes."""
    groups = group_items((board for board in boards if board.axis.name), lambda b: (b.study.data, b.kind, b.metric.key))
    for group in groups.values():
        first, sizes = group[0], {board.size for board in group}
        if len({board.axis.key for board in group}) < 2:
            continue
        header = [board.axis.name + (f" at {board.size:,}" if len(sizes) > 1 else "") for board in group]
        entries = [{entry.matrix.model.name: entry for entry in board.ranked} for board in group]
        names = list(dict.fromkeys([*(name for own in entries for name in own), *(m.name for m in first.absent)]))
        scores = [
            mark_best(board.metric, [own[name].score if name in own else None for name in names])
            for board, own in zip(group, entries, strict=True)
        ]
        gaps = [[format_gap(own[name].matrix)[0] if name in own else NO_VALUE for name in names] for own in entries]
        where = _caption(first, "", first.size if len(sizes) == 1 else 0)
        ranked_by = "Worst subdomain" if first.kind == "only tested" else "Out of subdomain"
        for what, columns in (ranked_by, scores), ("Gap", gaps):
            yield Table(
                f"{what} by axis: {where}", ["model", *header], [list(zip(names, *columns, strict=True))], wraps=0
            )


def explain_boards(boards: Sequence[Board]) -> Iterator[str]:
    """How to read them."""
    ranked = [board for board in boards if board.ranked]
    yield from dict.fromkeys(_KEYS[board.kind] for board in ranked if board.axis.name)
    one_seed = any(board.provisional for board in ranked)
    yield from dict.fromkeys(explain_intervals(board.ranked[0].matrix, one_seed) for board in ranked)
    if any(first != last for board in ranked for first, last in (entry.ranks for entry in board.ranked)):
        yield "A range of ranks is a tie: paired tests, with Holm's correction, can't tell those models apart."
    if one_seed:
        yield "Ranks are provisional where a model has one seed, which says nothing about the noise of training."
    yield from _about_recipes(ranked)


def _about_recipes(boards: Sequence[Board]) -> Iterator[str]:
    unequal = [board for board in boards if board.recipe_differences]
    names = list(dict.fromkeys(name for board in unequal for name in board.recipe_differences))
    recipes = {
        entry.matrix.model.name: recipe_in_words(entry.matrix.model, names)
        for board in unequal
        for entry in board.ranked
    }
    models_of = group_items(filter(recipes.get, recipes), recipes.__getitem__)
    if models_of:
        parts = [f"{recipe} for {join_words(models)}" for recipe, models in models_of.items()]
        yield f"Where recipes differ, a rank is that of a model with its recipe: {'; '.join(parts)}."


def explain_hidden_boards(found: Sequence[Board], shown: Sequence[Board]) -> Iterator[str]:
    hidden = [board for board in found if board not in shown]
    sizes = sorted({b.size for b in hidden if not any((s.axis, s.size) == (b.axis, b.size) for s in shown)})
    metrics = {b.metric.name: None for b in hidden if not any((s.axis, s.metric) == (b.axis, b.metric) for s in shown)}
    others = [f"--size shows the other sizes ({format_sizes(sizes)})"] if sizes else []
    others += [f"--metric shows {', '.join(metrics)}"] if metrics else []
    if others:
        yield f"A table ranks one size by one metric. {', and '.join(others)}. JSON and CSV have them all."
