"""A study's scores as rows, tables and sentences."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby
from typing import Any

from subbench.analysis.matrix import Matrix, matrices
from subbench.analysis.verdicts import finding
from subbench.core.contracts import ALL, MIXED
from subbench.core.words import counted
from subbench.reporting.blocks import Block, Cell, Table
from subbench.reporting.examples import per_example
from subbench.reporting.findings import about_intervals, meaning, shown, shown_gap
from subbench.reporting.notes import study_notes
from subbench.reporting.results import Results
from subbench.study.records import StudyRecord
from subbench.study.settings import Format
from subbench.study.shelf import Shelf

COLUMNS = (
    *("dataset", "axis", "model", "trained_on", "size", "tested_on"),
    *("metric", "score", "low", "high", "count", "seeds", "gap", "gap_low", "gap_high", "verdict"),
)


def study_results(studies: Sequence[StudyRecord], shelf: Shelf, format: Format, remarks: Sequence[str]) -> Results:
    every: list[Matrix] = []
    blocks: list[Block] = []
    notes: list[str] = []
    for study in studies:
        every += (found := [matrix for matrix in matrices(study, shelf) if any(matrix.rows.values())])
        for _, group in groupby(found, lambda matrix: (matrix.axis.name, matrix.trained and matrix.model.name)):
            blocks += (_trained if study.train else _only_tested)(list(group))
        notes += [*_notes(study, found), *study_notes(found, shelf)] if found else ()
    rows = [dict(zip(COLUMNS, row, strict=True)) for row in dict.fromkeys(row for one in every for row in _rows(one))]
    return Results(COLUMNS, rows, blocks, [*dict.fromkeys(notes), *remarks], format, partial(per_example, every, shelf))


def _rows(matrix: Matrix) -> Iterator[tuple[Any, ...]]:
    found, counts = finding(matrix), matrix.columns.counts
    gap = (found.gap.value, *found.interval, found.verdict) if found else (None,) * 4
    for trained_on, row in matrix.rows.items():
        place = (
            matrix.study.dataset,
            matrix.axis.name or None,
            matrix.model.name,
            trained_on or None,
            matrix.size or None,
        )
        for name, score in (row or {}).items():
            yield *place, name, matrix.metric.name, score.value, *score.interval(), counts[name], len(score.seeds), *gap


def _trained(of_model: Sequence[Matrix]) -> Iterator[Block]:
    """A table for each metric, then what they mean."""
    for _, of_metric in groupby(of_model, lambda matrix: matrix.metric.name):
        yield _table(list(of_metric))
    if ranked := [matrix for matrix in of_model if matrix.gap]:
        yield meaning([matrix for matrix in ranked if matrix.metric == ranked[0].metric][-1])


def _table(by_size: Sequence[Matrix]) -> Table:
    first = by_size[0]
    has_gap, names = bool(first.metric.sign), first.columns.counts
    groups = []
    for matrix in by_size:
        group: list[list[Cell]] = [
            [
                "",
                trained_on,
                *(shown(row[name] if row else None, matrix.metric) for name in names),
                str(len(row[ALL].seeds) if row else 0),
                *([""] if has_gap else []),
            ]
            for trained_on, row in matrix.rows.items()
        ]
        group[0][0] = f"{matrix.size:,}"
        if has_gap:
            group[0][-1], group[1][-1] = shown_gap(matrix)
        groups.append(group)
    model, dataset = first.model.marked_name, first.study.dataset
    title = f"{first.metric.name} of {model} on {dataset}, tested on each {first.axis.name}"
    return Table(title, ["size", "trained on", *names, "seeds", *(["gap"] if has_gap else [])], groups, keys=2, text=2)


def _only_tested(of_axis: Sequence[Matrix]) -> Iterator[Block]:
    first = of_axis[0]
    has_gap = len(first.axis.subdomains) > 1
    by_model = [list(of_model) for _, of_model in groupby(of_axis, lambda matrix: matrix.model.name)]
    groups = [
        [
            [
                "" if line else matrix.model.name,
                matrix.metric.name,
                *(shown(score, matrix.metric) for score in row.values()),
                *(shown_gap(matrix) if has_gap else ()),
            ]
            for line, matrix in enumerate(of_model)
            if (row := matrix.rows[""])
        ]
        for of_model in by_model
    ]
    title = f"Scores on {first.study.dataset}" + (f", for each {first.axis.name}" if first.axis.name else "")
    header = ["model", "metric", *first.columns.counts, *(["gap", "verdict"] if has_gap else [])]
    yield Table(title, header, groups, keys=2, text=2, wraps=0)
    for of_model in by_model:
        yield from [said for matrix in of_model if (said := meaning(matrix, matrix.model.name))][:1]


def subdomain_notes(matrix: Matrix) -> Iterator[str]:
    axis, counts = matrix.axis, matrix.columns.counts
    if axis.name:
        parts = [f"{counts[name]:,} {name} ({rule})" for name, rule in axis.subdomains.items()]
        yield f"Of the {counts[ALL]:,} test examples, {axis.name} has {', '.join(parts)}."
        if others := counts[ALL] - sum(counts[name] for name in axis.subdomains):
            tiny = ", or in one that is too small to train on" if matrix.trained else ""
            yield f"Counted only in {ALL}: {counted(others, 'test example')} in no subdomain of {axis.name}{tiny}."


def _notes(study: StudyRecord, found: Sequence[Matrix]) -> Iterator[str]:
    for matrix in {matrix.axis.name: matrix for matrix in found}.values():
        yield from subdomain_notes(matrix)
    yield about_intervals(found[0], any(len(row[ALL].seeds) == 1 for m in found for row in m.rows.values() if row))
    if any(cell.trained_on == MIXED for cell in study.cells):
        yield f"{MIXED} is a control, trained on a sample of all the subdomains. It has no part in the gap."
