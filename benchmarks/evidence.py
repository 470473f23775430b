"""The manual's tables and figure, made from the published store."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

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
_SHOWN = {MINILM: "MiniLM", "baseline": "baseline"}

Row = dict[str, Any]


@cache
def _rows() -> dict[tuple[str, str, int], Row]:
    """The leaderboard by F1, by model, axis and size."""
    rows = subbench.leaderboard(STORE, metric="f1").rows
    return {(row["model"], row["axis"], row["size"]): row for row in rows}


@cache
def _matrices(metric: str) -> dict[str, Matrix]:
    """MiniLM's, by axis."""
    found = load_matrices(StoreSet([STORE]), ViewSettings(model=(MINILM,), metric=(metric,), size=(SIZE,)))
    return {matrix.axis.name: matrix for matrix in found}


def _gap(row: Row) -> list[str]:
    interval = f"{row['gap']:.1f} ({row['gap_low']:.1f} to {row['gap_high']:.1f})"
    return [interval, str(row["seeds"]), row["verdict"] or NO_VERDICT]


def _scores(title: str, first: str, rows: dict[str, Row]) -> list[Block]:
    lines = [
        [name, f"{row['in_subdomain']:.1f}", f"{row['out_of_subdomain']:.1f}", *_gap(row)] for name, row in rows.items()
    ]
    return [Table(title, [first, "in", "out", "gap", "seeds", "verdict"], [lines])]


def findings(model: str = MINILM) -> list[Block]:
    lines = [[axis, said, *_gap(_rows()[model, axis, SIZE])] for axis, said in IN_THE_PAPER.items()]
    header = ["axis", "in the paper", "our gap", "seeds", "verdict"]
    return [Table(f"The gap in F1 of {_SHOWN[model]}, with its 95% interval", header, [lines], text=2)]


def on_axis(axis: str) -> list[Block]:
    rows = {model: row for (model, of, size), row in _rows().items() if (of, size) == (axis, SIZE)}
    return _scores(f"F1 on {axis}", "model", rows)


def curve() -> list[Block]:
    rows = {size: row for (model, axis, size), row in _rows().items() if (model, axis) == (MINILM, "answer_length")}
    return _scores("F1 of MiniLM on answer_length", "size", {f"{size:,}": rows[size] for size in sorted(rows)})


def lengths() -> list[Block]:
    words = {
        (axis, side): f"{row[ALL].value:.2f}"
        for axis, matrix in _matrices("predicted_length").items()
        for side, row in matrix.rows.items()
        if row
    }
    lines = [
        [axis, side, f"{theirs:.2f}", words[axis, side]]
        for axis, sides in _WORDS_IN_THE_PAPER.items()
        for side, theirs in sides.items()
    ]
    return [Table("Words in a prediction", ["axis", "trained on", "the paper's Table 2", "MiniLM"], [lines], text=2)]


def question_types() -> list[Block]:
    matrix = _matrices("f1")["question_type"]
    names, scores = list(matrix.axis.subdomains), matrix.entries
    columns = [mark_best(matrix.metric, [scores[Place(row, tested)] for row in names]) for tested in names]
    lines = list(zip(names, *columns, strict=True))
    return [Table("F1 of MiniLM on each question type; a column's best is bold", ["trained on", *names], [lines])]


def ratios() -> list[Block]:
    lines = []
    for axis in IN_THE_PAPER:
        matrix = _matrices("f1")[axis]
        if len(matrix.axis.subdomains) == 2:
            sides = compared_rows(matrix.axis)
            found = [compare_rows(matrix, side, "ratio") for side in sides]
            shown_ratios = [round_estimate(ratio, decimals=2) if ratio else NO_VALUE for ratio in found]
            lines.append([axis, *sides, *shown_ratios, str(len(matrix.seeds))])
    header = ["axis", "A", "B", "tested on A", "tested on B", "seeds"]
    return [Table("F1 of MiniLM trained on A, divided by that of MiniLM trained on B", header, [lines], text=3)]


TABLES: dict[str, Callable[[], list[Block]]] = {
    "findings": findings,
    "baseline-findings": lambda: findings("baseline"),
    "answer-length": lambda: on_axis("answer_length"),
    "position": lambda: on_axis("answer_position_char"),
    "curve": curve,
    "lengths": lengths,
    "question-types": question_types,
    "ratios": ratios,
}


def drawn_from() -> str:
    """A hash of what the figure shows. It is kept in the file, whose pixels vary with matplotlib's version."""
    return digest([_gap(_rows()[model, axis, SIZE]) for model in _SHOWN for axis in IN_THE_PAPER])


def draw(path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7, 3.4), layout="constrained")
    plot = figure.subplots()
    for (model, name), shift, marker, colour in zip(
        _SHOWN.items(), (-0.16, 0.16), "os", ("#0072B2", "#D55E00"), strict=True
    ):
        rows = {at + shift: _rows()[model, axis, SIZE] for at, axis in enumerate(IN_THE_PAPER)}
        gaps = [row["gap"] for row in rows.values()]
        below = [row["gap"] - row["gap_low"] for row in rows.values()]
        above = [row["gap_high"] - row["gap"] for row in rows.values()]
        plot.errorbar(
            gaps, list(rows), xerr=[below, above], fmt=marker, color=colour, label=name, markersize=5, capsize=2
        )
    plot.axvline(0, color="grey", linewidth=0.8)
    plot.set_yticks(range(len(IN_THE_PAPER)), list(IN_THE_PAPER))
    plot.set(
        ylim=(len(IN_THE_PAPER) - 0.5, -0.5), xlabel="F1 lost outside the subdomain trained on, with its 95% interval"
    )
    plot.spines[["top", "right"]].set_visible(False)
    plot.grid(axis="y", color="#eeeeee")
    figure.legend(frameon=False, loc="outside upper right", ncols=2)
    figure.savefig(path, dpi=130, metadata={"Description": drawn_from()})
