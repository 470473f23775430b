"""A study's scores as rows, tables and sentences."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby
from typing import Any

from subbench.analysis.build_matrices import build_matrices
from subbench.analysis.loaded_study import LoadedStudy
from subbench.analysis.matrix import Matrix
from subbench.analysis.verdicts import judge_gap
from subbench.core.design import ALL
from subbench.core.grouping import group_items
from subbench.core.sequences import unique
from subbench.core.wording import plural
from subbench.reporting.blocks import Block, Table
from subbench.reporting.per_example import per_example
from subbench.reporting.results import Results
from subbench.reporting.views.notes import study_notes
from subbench.reporting.views.sentences import explain_gap, explain_intervals, format_estimate, format_gap
from subbench.store.records import StudyRecord
from subbench.study.settings import Format

COLUMNS = (
    *("dataset", "axis", "model", "trained_on", "size", "tested_on"),
    *("metric", "score", "low", "high", "count", "seeds", "gap", "gap_low", "gap_high", "verdict"),
)


def study_results(studies: Sequence[LoadedStudy], format: Format, remarks: Sequence[str]) -> Results:
    every: list[Matrix] = []
    blocks: list[Block] = []
    notes: list[str] = []
    for study in studies:
        every += (found := [matrix for matrix in build_matrices(study) if matrix.has_scores])
        for _, group in groupby(found, lambda matrix: (matrix.axis.name, matrix.trained and matrix.model.name)):
            blocks += (_trained if study.record.trains else _only_tested)(list(group))
        notes += [*_notes(study.record, found), *study_notes(found)] if found else ()
    rows = [dict(zip(COLUMNS, row, strict=True)) for row in dict.fromkeys(row for one in every for row in _rows(one))]
    return Results(COLUMNS, rows, blocks, [*dict.fromkeys(notes), *remarks], format, partial(per_example, every))


def _rows(matrix: Matrix) -> Iterator[tuple[Any, ...]]:
    found, counts = judge_gap(matrix), matrix.columns.counts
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
    """A table for each metric, one of the gaps, then what they mean."""
    for of_metric in group_items(of_model, lambda matrix: matrix.metric.name).values():
        yield _table(of_metric)
    if ranked := [matrix for matrix in of_model if matrix.gap]:
        by_metric = list(group_items(ranked, lambda matrix: matrix.metric.name).values())
        yield _gaps(by_metric)
        yield explain_gap(by_metric[0][-1])


def _table(by_size: Sequence[Matrix]) -> Table:
    first, names = by_size[0], by_size[0].columns.counts
    groups = [
        [
            [
                "" if line else f"{matrix.size:,}",
                trained_on,
                *(format_estimate(row[name] if row else None, matrix.metric) for name in names),
                str(len(row[ALL].seeds) if row else 0),
            ]
            for line, (trained_on, row) in enumerate(matrix.rows.items())
        ]
        for matrix in by_size
    ]
    title = f"{first.metric.name} of {_subject(first)}, tested on each {first.axis.name}"
    return Table(title, ["size", "trained on", *names, "seeds"], groups, keys=2, text=2)


def _gaps(by_metric: Sequence[Sequence[Matrix]]) -> Table:
    groups = [
        [
            [
                "" if line else matrix.metric.name,
                f"{matrix.size:,}",
                *(format_estimate(score, matrix.metric) for score in (matrix.in_subdomain, matrix.out_of_subdomain)),
                *format_gap(matrix),
            ]
            for line, matrix in enumerate(by_size)
        ]
        for by_size in by_metric
    ]
    first = by_metric[0][0]
    title = f"In and out of subdomain: {_subject(first)}, by {first.axis.name}"
    return Table(title, ["metric", "size", "in", "out", "gap", "verdict"], groups, keys=2, text=2)


def _subject(matrix: Matrix) -> str:
    return f"{matrix.model.marked_name} on {matrix.study.dataset}"


def _only_tested(of_axis: Sequence[Matrix]) -> Iterator[Block]:
    first = of_axis[0]
    has_gap = len(first.axis.subdomains) > 1
    by_model = [list(of_model) for _, of_model in groupby(of_axis, lambda matrix: matrix.model.name)]
    groups = [
        [
            [
                "" if line else matrix.model.name,
                matrix.metric.name,
                *(format_estimate(score, matrix.metric) for score in row.values()),
                *(format_gap(matrix) if has_gap else ()),
            ]
            for line, matrix in enumerate(of_model)
            if (row := matrix.untrained_row)
        ]
        for of_model in by_model
    ]
    title = f"Scores on {first.study.dataset}" + (f", for each {first.axis.name}" if first.axis.name else "")
    header = ["model", "metric", *first.columns.counts, *(["gap", "verdict"] if has_gap else [])]
    yield Table(title, header, groups, keys=2, text=2, wraps=0)
    for of_model in by_model:
        yield from [said for matrix in of_model if (said := explain_gap(matrix, matrix.model.name))][:1]


def subdomain_notes(matrix: Matrix) -> Iterator[str]:
    axis, counts = matrix.axis, matrix.columns.counts
    if axis.name:
        parts = [f"{counts[name]:,} {name} ({rule})" for name, rule in axis.subdomains.items()]
        yield f"Of the {counts[ALL]:,} test examples, {axis.name} has {', '.join(parts)}."
        if others := counts[ALL] - sum(counts[name] for name in axis.subdomains):
            tiny = ", or in one that is too small to train on" if matrix.trained else ""
            yield f"Counted only in {ALL}: {plural(others, 'test example')} in no subdomain of {axis.name}{tiny}."


def _notes(study: StudyRecord, found: Sequence[Matrix]) -> Iterator[str]:
    for matrix in {matrix.axis.name: matrix for matrix in found}.values():
        yield from subdomain_notes(matrix)
    yield explain_intervals(found[0], any(len(row[ALL].seeds) == 1 for m in found for row in m.rows.values() if row))
    for control in unique(name for axis in study.axes for name in axis.design.row_names("control")):
        yield f"{control} is a control, trained on a sample of all the subdomains. It has no part in the gap."
