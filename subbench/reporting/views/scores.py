"""Turns the scores of `run` and `eval` into rows, tables and sentences."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from subbench.analysis.build_matrices import build_matrices
from subbench.analysis.loaded_study import LoadedStudy
from subbench.analysis.matrix import Matrix
from subbench.analysis.verdicts import judge_gap
from subbench.core.design import ALL
from subbench.core.grouping import group_items
from subbench.core.sequences import unique
from subbench.reporting.blocks import Block, Table, TableValue, label_group
from subbench.reporting.per_example import identify_row, tabulate_per_example
from subbench.reporting.results import Results
from subbench.reporting.views.crossed_axis_gaps import collect_factor_gaps, show_factor_gaps
from subbench.reporting.views.mixtures import collect_recoveries, show_curves
from subbench.reporting.views.notes import collect_study_notes
from subbench.reporting.views.numbers import format_estimate, format_gap, format_verdict
from subbench.reporting.views.sentences import describe_subdomains, explain_gap, explain_intervals
from subbench.store.records import StudyRecord
from subbench.study.settings import Format

COLUMNS = (
    *("dataset", "axis", "model", "trained_on", "size", "tested_on"),
    *("metric", "score", "low", "high", "count", "seeds", "gap", "gap_low", "gap_high", "verdict", "matched_on"),
)


def build_study_results(studies: Sequence[LoadedStudy], format: Format, last_notes: Sequence[str]) -> Results:
    """Return the results of the studies' cells that are finished."""
    all_matrices: list[Matrix] = []
    answers: list[Block] = []
    blocks: list[Block] = []
    notes: list[str] = []
    for study in studies:
        matrices = [matrix for matrix in build_matrices(study) if matrix.has_scores]
        if matrices:
            all_matrices += matrices
            answers += show_curves(matrices)
            blocks += _build_blocks(study.record, matrices)
            notes += _explain_tables(study.record, matrices)
            notes += collect_study_notes(matrices)
    # Two studies of a suite may have a matrix in common.
    distinct_rows = {tuple(row.values()): row for matrix in all_matrices for row in _build_rows(matrix)}
    # Mixtures and crossings add columns of their own.
    columns = unique([*COLUMNS, *(column for row in distinct_rows.values() for column in row)])
    rows = [dict.fromkeys(columns) | row for row in distinct_rows.values()]
    notes = [*unique(notes), *last_notes]
    return Results(
        tuple(columns), rows, [*answers, *blocks], notes, format, partial(tabulate_per_example, all_matrices)
    )


def _build_rows(matrix: Matrix) -> Iterator[dict[str, Any]]:
    """Yield a flat row for each of the matrix's entries that has a score."""
    shared: dict[str, Any] = dict.fromkeys(COLUMNS)
    shared["metric"] = matrix.metric.name
    if finding := judge_gap(matrix):
        shared["gap"] = finding.gap.value
        shared["gap_low"], shared["gap_high"] = finding.interval
        shared["verdict"] = finding.verdict
    shared |= collect_factor_gaps(matrix)
    recoveries = collect_recoveries(matrix)
    for trained_on, scores in matrix.rows.items():
        for tested_on, score in (scores or {}).items():
            low, high = score.interval()
            entry = {
                "tested_on": tested_on,
                "score": score.value,
                "low": low,
                "high": high,
                "count": matrix.columns.counts[tested_on],
                "seeds": len(score.seeds),
            }
            yield shared | identify_row(matrix, trained_on) | entry | recoveries.get((trained_on, tested_on), {})


def _build_blocks(study: StudyRecord, matrices: Sequence[Matrix]) -> Iterator[Block]:
    if study.trains:
        for of_model in group_items(matrices, lambda matrix: (matrix.axis.name, matrix.model.name)).values():
            yield from _show_trained_model(of_model)
    else:
        for of_axis in group_items(matrices, lambda matrix: matrix.axis.name).values():
            yield from _show_tested_models(of_axis)


def _show_trained_model(matrices: Sequence[Matrix]) -> Iterator[Block]:
    """For one model on one axis, yield a table for each metric, a table of the gaps, and what they mean."""
    for by_size in _group_by_metric(matrices):
        yield _tabulate_matrices(by_size)
    with_gap = _group_by_metric([matrix for matrix in matrices if matrix.gap])
    if with_gap:
        yield _tabulate_gaps(with_gap)
        largest_by_first_metric = with_gap[0][-1]
        yield explain_gap(largest_by_first_metric)
        yield from show_factor_gaps(with_gap[0])


def _group_by_metric(matrices: Sequence[Matrix]) -> list[list[Matrix]]:
    return list(group_items(matrices, lambda matrix: matrix.metric.name).values())


def _tabulate_matrices(by_size: Sequence[Matrix]) -> Table:
    first = by_size[0]
    columns = list(first.columns.counts)
    groups = []
    for matrix in by_size:
        lines = []
        for trained_on, row in matrix.rows.items():
            scores = [format_estimate(row[column] if row else None, matrix.metric) for column in columns]
            seeds = len(row[ALL].seeds) if row else 0
            lines.append([trained_on, *scores, str(seeds)])
        groups.append(label_group([f"{matrix.size:,}"], lines))
    title = f"{first.metric.name} of {_name_subject(first)}, tested on each {first.axis.name}"
    return Table(title, ["size", "trained on", *columns, "seeds"], groups, key_columns=2, text_columns=2)


def _tabulate_gaps(by_metric: Sequence[Sequence[Matrix]]) -> Table:
    groups = []
    for by_size in by_metric:
        lines = []
        for matrix in by_size:
            inside = format_estimate(matrix.in_subdomain, matrix.metric)
            outside = format_estimate(matrix.out_of_subdomain, matrix.metric)
            lines.append([f"{matrix.size:,}", inside, outside, format_gap(matrix), format_verdict(matrix)])
        groups.append(label_group([by_size[0].metric.name], lines))
    first = by_metric[0][0]
    title = f"In and out of subdomain: {_name_subject(first)}, by {first.axis.name}"
    return Table(title, ["metric", "size", "in", "out", "gap", "verdict"], groups, key_columns=2, text_columns=2)


def _name_subject(matrix: Matrix) -> str:
    return f"{matrix.model.marked_name} on {matrix.study.dataset}"


def _show_tested_models(matrices: Sequence[Matrix]) -> Iterator[Block]:
    """For one axis, yield a table of all the models that were only tested, and what each model's first gap means."""
    first = matrices[0]
    title = f"Scores on {first.study.dataset}"
    if first.axis.name:
        title += f", for each {first.axis.name}"
    header = ["model", "metric", *first.columns.counts]
    shows_gap = len(first.axis.subdomains) > 1
    if shows_gap:
        header += ["gap", "verdict"]

    by_model = group_items(matrices, lambda matrix: matrix.model.name)
    groups = []
    for model, by_metric in by_model.items():
        lines = [_build_tested_line(matrix, shows_gap) for matrix in by_metric]
        groups.append(label_group([model], lines))
    yield Table(title, header, groups, key_columns=2, text_columns=2, wrapping_column=0)

    for model, by_metric in by_model.items():
        with_gap = [matrix for matrix in by_metric if judge_gap(matrix)]
        if with_gap:
            yield explain_gap(with_gap[0], model)


def _build_tested_line(matrix: Matrix, shows_gap: bool) -> list[TableValue]:
    assert matrix.untrained_row
    line = [matrix.metric.name, *(format_estimate(score, matrix.metric) for score in matrix.untrained_row.values())]
    if shows_gap:
        line += [format_gap(matrix), format_verdict(matrix)]
    return line


def _explain_tables(study: StudyRecord, matrices: Sequence[Matrix]) -> Iterator[str]:
    for of_axis in group_items(matrices, lambda matrix: matrix.axis.name).values():
        yield from describe_subdomains(of_axis[0])
    finished_rows = [row for matrix in matrices for row in matrix.rows.values() if row]
    has_one_seed = any(len(row[ALL].seeds) == 1 for row in finished_rows)
    yield explain_intervals(matrices[0], has_one_seed)
    for control in unique(name for axis in study.axes for name in axis.design.row_names("control")):
        if any(matrix.seeks_the_gap for matrix in matrices):
            yield f"{control} is a control, trained on a sample of all the subdomains. It has no part in the gap."
    designs = [axis.design for axis in study.axes]
    has_unequal_rows = any(design.all_examples and len(design.row_names("subdomain")) > 1 for design in designs)
    if has_unequal_rows and not any(matrix.gap for matrix in matrices):
        yield "With --sizes all, each row has a size of its own. A gap needs every subdomain's row at one size."
