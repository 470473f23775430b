"""Makes the manual's tables and its figure from the published store."""

from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import subbench
from subbench.analysis.contrasts import Place
from subbench.analysis.learning_curves import compare_rows, compared_rows
from subbench.analysis.load import load_matrices
from subbench.analysis.matrix import Matrix
from subbench.core.design import ALL
from subbench.core.hashing import digest
from subbench.reporting.blocks import Block, Table
from subbench.reporting.views.numbers import NO_VALUE, NO_VERDICT, mark_best, round_estimate
from subbench.store.store_set import StoreSet
from subbench.study.settings import ViewSettings

if TYPE_CHECKING:
    from matplotlib.axes import Axes

STORE = Path(__file__).with_name("results")
MINILM = "sentence-transformers/all-MiniLM-L6-v2"
SIZE = 2000
IN_THE_PAPER = {
    "question_type": "matters",
    "context_length": "doesn't matter",
    "question_length": "doesn't matter",
    "answer_length": "matters",
    "answer_position_char": "matters",
    "answer_position_word": "matters",
    "answer_position_sentence": "matters, but less",
    "random": "",
}
_WORDS_IN_THE_PAPER = {
    "context_length": {"long": 4.03, "short": 4.13},
    "question_length": {"long": 4.00, "short": 4.23},
    "answer_length": {"long": 6.41, "short": 2.78},
}
_SHORT_NAMES = {MINILM: "MiniLM", "baseline": "baseline"}

LeaderboardRow = Mapping[str, Any]


@cache
def _read_leaderboard() -> list[dict[str, Any]]:
    return subbench.leaderboard(STORE, metric="f1").rows


def _find_rows(**values: Any) -> list[LeaderboardRow]:
    """Return the rows of the leaderboard by F1 that have these values in their columns."""
    return [row for row in _read_leaderboard() if values.items() <= row.items()]


def _rows_by_axis(model: str) -> dict[str, LeaderboardRow]:
    """Return the model's row for each of the paper's axes."""
    rows = {row["axis"]: row for row in _find_rows(model=model, size=SIZE)}
    return {axis: rows[axis] for axis in IN_THE_PAPER}


@cache
def _load_minilm_matrices(metric: str) -> dict[str, Matrix]:
    """Return MiniLM's matrix for each axis."""
    filters = ViewSettings(model=(MINILM,), metric=(metric,), size=(SIZE,))
    return {matrix.axis.name: matrix for matrix in load_matrices(StoreSet([STORE]), filters)}


def _format_gap(row: LeaderboardRow) -> list[str]:
    """Return the gap with its interval, the number of seeds, and the verdict."""
    gap = f"{row['gap']:.1f} ({row['gap_low']:.1f} to {row['gap_high']:.1f})"
    return [gap, str(row["seeds"]), row["verdict"] or NO_VERDICT]


def _tabulate_scores(title: str, first_heading: str, rows_by_label: Mapping[str, LeaderboardRow]) -> list[Block]:
    lines = []
    for label, row in rows_by_label.items():
        lines.append([label, f"{row['in_subdomain']:.1f}", f"{row['out_of_subdomain']:.1f}", *_format_gap(row)])
    return [Table(title, [first_heading, "in", "out", "gap", "seeds", "verdict"], [lines])]


def _tabulate_findings(model: str) -> list[Block]:
    """Set the model's gap on each axis beside what the paper says of that axis."""
    lines = [[axis, IN_THE_PAPER[axis], *_format_gap(row)] for axis, row in _rows_by_axis(model).items()]
    header = ["axis", "in the paper", "our gap", "seeds", "verdict"]
    return [Table(f"The gap in F1 of {_SHORT_NAMES[model]}, with its 95% interval", header, [lines], text_columns=2)]


def _tabulate_models(axis: str) -> list[Block]:
    rows = _find_rows(axis=axis, size=SIZE)
    return _tabulate_scores(f"F1 on {axis}", "model", {row["model"]: row for row in rows})


def _tabulate_learning_curve() -> list[Block]:
    rows = sorted(_find_rows(model=MINILM, axis="answer_length"), key=lambda row: row["size"])
    return _tabulate_scores("F1 of MiniLM on answer_length", "size", {f"{row['size']:,}": row for row in rows})


def _tabulate_lengths() -> list[Block]:
    """Set the mean length of MiniLM's predictions beside the paper's Table 2."""
    matrices = _load_minilm_matrices("predicted_length")
    lines = []
    for axis, words_by_row in _WORDS_IN_THE_PAPER.items():
        for trained_on, words_in_the_paper in words_by_row.items():
            row = matrices[axis].rows[trained_on]
            assert row, f"The published store lacks MiniLM trained on {trained_on} of {axis}."
            lines.append([axis, trained_on, f"{words_in_the_paper:.2f}", f"{row[ALL].value:.2f}"])
    return [
        Table("Words in a prediction", ["axis", "trained on", "the paper's Table 2", "MiniLM"], [lines], text_columns=2)
    ]


def _tabulate_question_types() -> list[Block]:
    matrix = _load_minilm_matrices("f1")["question_type"]
    types = list(matrix.axis.subdomains)
    columns = []
    for tested_on in types:
        scores = [matrix.entries[Place(trained_on, tested_on)] for trained_on in types]
        columns.append(mark_best(matrix.metric, scores))
    lines = list(zip(types, *columns, strict=True))
    return [Table("F1 of MiniLM on each question type; a column's best is bold", ["trained on", *types], [lines])]


def _tabulate_ratios() -> list[Block]:
    lines = []
    for axis in IN_THE_PAPER:
        matrix = _load_minilm_matrices("f1")[axis]
        if len(matrix.axis.subdomains) == 2:
            subdomains = compared_rows(matrix.axis)
            ratios = [compare_rows(matrix, tested_on, "ratio") for tested_on in subdomains]
            rounded_ratios = [round_estimate(ratio, decimals=2) if ratio else NO_VALUE for ratio in ratios]
            lines.append([axis, *subdomains, *rounded_ratios, str(len(matrix.seeds))])
    header = ["axis", "A", "B", "tested on A", "tested on B", "seeds"]
    return [Table("F1 of MiniLM trained on A, divided by that of MiniLM trained on B", header, [lines], text_columns=3)]


TABLES: dict[str, Callable[[], list[Block]]] = {
    "findings": lambda: _tabulate_findings(MINILM),
    "baseline-findings": lambda: _tabulate_findings("baseline"),
    "answer-length": lambda: _tabulate_models("answer_length"),
    "position": lambda: _tabulate_models("answer_position_char"),
    "curve": _tabulate_learning_curve,
    "lengths": _tabulate_lengths,
    "question-types": _tabulate_question_types,
    "ratios": _tabulate_ratios,
}


def drawn_from() -> str:
    """Return a hash of what the figure shows. It is kept in the file, whose pixels vary with matplotlib's version."""
    return digest([_format_gap(row) for model in _SHORT_NAMES for row in _rows_by_axis(model).values()])


def draw(path: Path) -> None:
    """Save a figure of MiniLM's and the baseline's gaps on each axis."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7, 3.4), layout="constrained")
    plot = figure.add_subplot()
    _draw_gaps(plot, MINILM, shift=-0.16, marker="o", colour="#0072B2")
    _draw_gaps(plot, "baseline", shift=0.16, marker="s", colour="#D55E00")
    plot.axvline(0, color="grey", linewidth=0.8)
    plot.set_yticks(range(len(IN_THE_PAPER)), list(IN_THE_PAPER))
    plot.set_ylim(len(IN_THE_PAPER) - 0.5, -0.5)
    plot.set_xlabel("F1 lost outside the subdomain trained on, with its 95% interval")
    plot.spines[["top", "right"]].set_visible(False)
    plot.grid(axis="y", color="#eeeeee")
    figure.legend(frameon=False, loc="outside upper right", ncols=2)
    figure.savefig(path, dpi=130, metadata={"Description": drawn_from()})


def _draw_gaps(plot: "Axes", model: str, shift: float, marker: str, colour: str) -> None:
    """Draw the model's gaps with their intervals, moved by `shift` off the line of each axis."""
    rows = _rows_by_axis(model).values()
    gaps = [row["gap"] for row in rows]
    below = [row["gap"] - row["gap_low"] for row in rows]
    above = [row["gap_high"] - row["gap"] for row in rows]
    heights = [index + shift for index in range(len(rows))]
    label = _SHORT_NAMES[model]
    plot.errorbar(gaps, heights, xerr=[below, above], fmt=marker, color=colour, label=label, markersize=5, capsize=2)
