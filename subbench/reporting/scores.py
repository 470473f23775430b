"""A study's scores as rows, tables and sentences."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

from subbench.analysis.matrix import Matrix, matrices
from subbench.core.contracts import ALL, MIXED
from subbench.reporting.results import Results
from subbench.reporting.tables import Block, Table
from subbench.reporting.words import counted
from subbench.study.records import MetricRecord, StudyRecord
from subbench.study.settings import Format
from subbench.study.store import Store

COLUMNS = (
    *("dataset", "axis", "model", "trained_on", "size", "tested_on"),
    *("metric", "score", "low", "high", "count", "seeds"),
)
UNDERTRAINED_F1 = 20


def study_results(studies: Sequence[StudyRecord], store: Store, format: Format, remarks: Sequence[str]) -> Results:
    rows: dict[tuple[Any, ...], None] = {}
    blocks: list[Block] = []
    notes: list[str] = []
    for study in studies:
        found = [matrix for matrix in matrices(study, store) if any(matrix.rows.values())]
        rows |= dict.fromkeys(row for matrix in found for row in _rows(matrix))
        if study.train is None:
            blocks += [_untrained_table(list(of_axis)) for _, of_axis in groupby(found, lambda m: m.axis.name)]
        else:
            for _, of_model in groupby(found, lambda matrix: (matrix.axis.name, matrix.model.name)):
                blocks += _blocks(list(of_model))
        notes += _notes(study, found, store) if found else ()
    flat = [dict(zip(COLUMNS, row, strict=True)) for row in rows]
    return Results(COLUMNS, flat, blocks, [*dict.fromkeys(notes), *remarks], format)


def _rows(matrix: Matrix) -> Iterator[tuple[Any, ...]]:
    for trained_on, row in matrix.rows.items():
        if row is None:
            continue
        place = (matrix.dataset, matrix.axis.name or None, matrix.model.name, trained_on or None, matrix.size or None)
        for tested_on, score in row.scores.items():
            yield *place, tested_on, matrix.metric.name, score, None, None, matrix.counts[tested_on], len(row.seeds)


def _blocks(of_model: Sequence[Matrix]) -> Iterator[Block]:
    """A table for each metric, then what they mean."""
    for _, of_metric in groupby(of_model, lambda matrix: matrix.metric.name):
        yield _table(list(of_metric))
    ranked = [matrix for matrix in of_model if matrix.gap is not None]
    if ranked:
        yield _meaning([matrix for matrix in ranked if matrix.metric == ranked[0].metric][-1], ranked)


def _table(by_size: Sequence[Matrix]) -> Table:
    first = by_size[0]
    has_gap = first.metric.higher_is_better is not None
    groups = []
    for matrix in by_size:
        group = [
            [
                "",
                trained_on,
                *(number(row.scores[name], matrix.metric) if row else "-" for name in matrix.counts),
                str(len(row.seeds) if row else 0),
                *[""] * has_gap,
            ]
            for trained_on, row in matrix.rows.items()
        ]
        group[0][0] = f"{matrix.size:,}"
        if has_gap:
            group[0][-1] = "-" if matrix.gap is None else number(matrix.gap, matrix.metric)
        groups.append(group)
    title = f"{first.metric.name} of {first.model.marked_name} on {first.dataset}, tested on each {first.axis.name}"
    return Table(title, ["size", "trained on", *first.counts, "seeds", *["gap"] * has_gap], groups, keys=2, text=2)


def _untrained_table(of_axis: Sequence[Matrix]) -> Table:
    first = of_axis[0]
    groups = [
        [
            [
                "" if line else model,
                matrix.metric.name,
                *(number(score, matrix.metric) for score in row.scores.values()),
            ]
            for line, matrix in enumerate(of_model)
            if (row := matrix.rows[""])
        ]
        for model, of_model in groupby(of_axis, lambda matrix: matrix.model.name)
    ]
    title = f"Scores on {first.dataset}" + f", for each {first.axis.name}" * bool(first.axis.name)
    return Table(title, ["model", "metric", *first.counts], groups, keys=2, text=2)


def number(value: float, metric: MetricRecord) -> str:
    low, high = metric.range
    return f"{value:z.{3 if high - low <= 1 else 1}f}"


def _meaning(matrix: Matrix, others: Sequence[Matrix]) -> str:
    inside, outside, gap, metric = matrix.in_subdomain, matrix.out_of_subdomain, matrix.gap, matrix.metric
    assert inside is not None and outside is not None and gap is not None
    other = "the other" if len(matrix.axis.subdomains) == 2 else "the others"
    said = (
        f"Trained on {counted(matrix.size, 'example')} of one subdomain, the model averages "
        f"{number(inside, metric)} {metric.name} on that subdomain and {number(outside, metric)} on {other}. "
        f"The gap, {number(gap, metric)}, is what it loses on examples of a kind that it was not trained on."
        + ("" if metric.higher_is_better else " Lower is better here, so a loss is a negative gap.")
    )
    f1 = next((m.in_subdomain for m in others if m.metric.name == "f1" and m.size == matrix.size), None)
    if f1 is not None and f1 < UNDERTRAINED_F1:
        return f"{said} But under {UNDERTRAINED_F1} F1 it is undertrained, and the gap says little. Raise --sizes."
    if matrix.seeds == 1:
        return f"{said} One seed can't tell a small gap from the noise of training."
    return said


def _notes(study: StudyRecord, found: Sequence[Matrix], store: Store) -> Iterator[str]:
    for axis in study.axes:
        for counts in [matrix.counts for matrix in found if matrix.axis == axis and axis.name][:1]:
            parts = [f"{counts[name]:,} {name} ({rule})" for name, rule in axis.subdomains.items()]
            yield f"Of the {counts[ALL]:,} test examples, {axis.name} has {', '.join(parts)}."
            if others := counts[ALL] - sum(counts[name] for name in axis.subdomains):
                yield (
                    f"Counted only in {ALL}: {counted(others, 'test example')} in no subdomain of {axis.name}"
                    + ", or in one that is too small to train on" * bool(study.train)
                    + "."
                )
    if any(cell.trained_on == MIXED for cell in study.cells):
        yield f"{MIXED} is a control, trained on a sample of all the subdomains. It has no part in the gap."
    for model in study.models:
        if model.fine_tuned and study.train:
            yield f"{model.name} was already fine-tuned for QA, so it has seen every subdomain."
        cells = [cell for cell in study.cells if cell.model == model.name and store.has_cell(cell.key)]
        noted = [(cell, note) for cell in cells for note in store.details(cell.key).get("notes", ())]
        # Notes that differ only in their counts are said once, for the largest sample.
        kinds = {note.lstrip("0123456789,"): (cell, note) for cell, note in sorted(noted, key=lambda n: n[0].size)}
        for cell, note in kinds.values():
            where = f", for example on {cell.size:,} of {cell.trained_on}" if cell.size else ""
            yield f"{model.name}{where}: {note}"
    yield from study.notes
