"""Averages each cell's per-example scores into the matrices of a study."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import product
from statistics import fmean

import numpy as np

from subbench.analysis.document_clusters import MatrixColumns
from subbench.analysis.loaded_study import LoadedStudy
from subbench.analysis.matrix import CellKeys, Matrix, MatrixRow
from subbench.core.design import Design
from subbench.store.file_formats import Floats
from subbench.store.records import AxisRecord, ModelRecord, StudyRecord

RowScores = dict[str, dict[int, Floats]]
"""Per-example scores, by the row's name and then by the seed."""


def build_matrices(study: LoadedStudy) -> Iterator[Matrix]:
    """Yield all of a study's matrices, from the cells that are finished so far."""
    planned = _sort_cells(study.record)
    for axis in study.record.axes:
        columns = build_columns(study, axis)
        for model in study.record.models:
            yield from _build_for_model(study, axis, model, columns, planned[axis.name, model.name])


def build_columns(study: LoadedStudy, axis: AxisRecord, to_compare: bool = False) -> MatrixColumns:
    """The columns `to_compare` two entries on also have the subdomains that were too small to train on."""
    labels = study.labels[axis.name]
    documents = study.documents[axis.name]
    names = axis.design.column_names
    if axis.design.matching:
        return MatrixColumns(names, labels, documents, study.strata[axis.name], axis.design.matching.shares)
    if to_compare:
        names += sorted({label for label in labels if label and label not in names})
    return MatrixColumns(names, labels, documents, measure_luck=to_compare)


def _sort_cells(study: StudyRecord) -> dict[tuple[str, str], dict[int, dict[str, dict[int, str]]]]:
    """Arrange the cells' keys by axis and model, then by size, row and seed."""
    planned: dict[tuple[str, str], dict[int, dict[str, dict[int, str]]]] = defaultdict(dict)
    for cell in study.cells:
        by_row = planned[cell.axis, cell.model].setdefault(cell.size, {})
        by_row.setdefault(cell.trained_on, {})[cell.seed] = cell.key
    return planned


def _build_for_model(
    study: LoadedStudy, axis: AxisRecord, model: ModelRecord, columns: MatrixColumns, by_size: Mapping[int, CellKeys]
) -> Iterator[Matrix]:
    f1_by_size = {size: _answerable_f1(study, axis.design, cells, columns) for size, cells in by_size.items()}
    for metric, size in product(study.record.metrics, sorted(by_size)):
        cells = by_size[size]
        scores = _collect_scores(study, cells, metric.key)
        unscored = sum(len(cells[row]) - len(scores[row]) for row in cells)
        rows: dict[str, MatrixRow | None] = {
            row: columns.estimate_means(by_seed, metric.range) if by_seed else None
            for row, by_seed in _keep_common_seeds(scores, axis.design).items()
        }
        yield Matrix(study, axis, model, size, metric, rows, columns, cells, unscored, f1_by_size[size])


def _collect_scores(study: LoadedStudy, cells: CellKeys, metric: str) -> RowScores:
    scores: RowScores = {}
    for row, keys in cells.items():
        finished = {seed: study.cells[key] for seed, key in keys.items() if key in study.cells}
        scores[row] = {seed: cell.scores[metric] for seed, cell in finished.items() if metric in cell.scores}
    return scores


def _keep_common_seeds(scores: RowScores, design: Design) -> RowScores:
    """The subdomains' rows are compared over the seeds that all of them have finished, if there are any."""
    compared = [row for row in design.row_names("subdomain") if row in scores]
    finished = [set(scores[row]) for row in compared]
    common = set.intersection(*finished) if finished else set()
    if not common:
        return scores
    return scores | {row: {seed: scores[row][seed] for seed in common} for row in compared}


def _answerable_f1(study: LoadedStudy, design: Design, cells: CellKeys, columns: MatrixColumns) -> float | None:
    """Unanswerable questions are left out, since a model that has learnt nothing but silence gets them all right."""
    if study.record.f1 is None:
        return None
    scores = _keep_common_seeds(_collect_scores(study, cells, study.record.f1), design)
    has_answer = study.test_facts["words"] > 0
    means = []
    for subdomain in design.row_names("subdomain"):
        by_seed = scores.get(subdomain)
        if not by_seed:
            return None
        members = columns.members[subdomain]
        answerable = members[has_answer[members]]
        if len(answerable):
            means.append(float(np.mean([values[answerable] for values in by_seed.values()])))
    return fmean(means) if means else None
