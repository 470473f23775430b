"""Sets two entries side by side on the same test examples."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

from subbench.analysis.build_matrices import build_columns
from subbench.analysis.document_clusters import MatrixColumns
from subbench.analysis.estimates import ALPHA, Estimate, paired_difference
from subbench.analysis.loaded_study import LoadedStudy
from subbench.analysis.verdicts import DifferenceVerdict, judge_difference
from subbench.core.errors import SubbenchError
from subbench.core.grouping import group_items
from subbench.core.sequences import unique
from subbench.core.wording import join_words
from subbench.store.records import AxisRecord, MetricRecord, ModelRecord


@dataclass(frozen=True, eq=False)
class Entry:
    """One model with the data that it was trained and tested on."""

    study: LoadedStudy
    model: ModelRecord


class RowAtSize(NamedTuple):
    trained_on: str
    size: int


@dataclass(frozen=True)
class ColumnComparison:
    """`difference` is the second minus the first. One seed of training earns no verdict."""

    tested_on: str
    count: int
    first: Estimate
    second: Estimate
    difference: Estimate
    verdict: DifferenceVerdict | None


@dataclass(frozen=True)
class RowComparison:
    """One row of each entry, on every test subdomain of the first entry's axis and on "all"."""

    first: Entry
    second: Entry
    axis: AxisRecord
    metric: MetricRecord
    first_row: RowAtSize
    second_row: RowAtSize
    test_columns: MatrixColumns
    columns: Sequence[ColumnComparison]


def compare_entries(first: Entry, second: Entry, axes: Sequence[AxisRecord]) -> list[RowComparison]:
    """Cut both entries by these axes of the first."""
    second_metrics = {metric.key for metric in second.study.record.metrics}
    metrics = [metric for metric in first.study.record.metrics if metric.key in second_metrics]
    comparisons: list[RowComparison] = []
    for axis, metric in product(axes, metrics):
        comparisons += _compare_on_axis(first, second, axis, metric)
    if comparisons:
        return comparisons
    names = f"'{first.model.name}' and '{second.model.name}'"
    if not metrics:
        raise SubbenchError(f"{names} have no metric in common. Run one of them again with the other's --metric.")
    raise SubbenchError(
        f"{names} have no finished row in common: the first has {_list_rows(first)}, and the second "
        f"{_list_rows(second)}. Run both with the same --axis, --train-on and --sizes."
    )


def _compare_on_axis(first: Entry, second: Entry, axis: AxisRecord, metric: MetricRecord) -> Iterator[RowComparison]:
    first_rows = _find_rows(first, [axis], metric)
    second_axes = second.study.record.axes
    same_axes = [other for other in second_axes if other.key == axis.key]
    same_axes = same_axes or [other for other in second_axes if other.name == axis.name]
    second_rows = _find_rows(second, same_axes, metric)
    if not second_rows:  # Its subdomains' rows mean something else, but these rows are the same on any axis.
        second_rows = _find_rows(second, second_axes, metric, roles=("control", "untrained"))
    pairs = _pair_rows(list(first_rows), list(second_rows))
    if not pairs:
        return
    test_columns = build_columns(first.study, axis, to_compare=True)
    alpha = ALPHA / len(test_columns.counts)
    for first_row, second_row in pairs:
        first_means = _estimate_row(first, first_rows[first_row], metric, test_columns)
        second_means = _estimate_row(second, second_rows[second_row], metric, test_columns)
        seeds = [len(first_rows[first_row])] if first.study.record.trains else []
        seeds += [len(second_rows[second_row])] if second.study.record.trains else []
        columns = []
        for name, count in test_columns.counts.items():
            difference = paired_difference(second_means[name], first_means[name])
            verdict = judge_difference(difference, metric, alpha) if metric.sign and 1 not in seeds else None
            columns.append(ColumnComparison(name, count, first_means[name], second_means[name], difference, verdict))
        yield RowComparison(first, second, axis, metric, first_row, second_row, test_columns, columns)


def _find_rows(
    entry: Entry, axes: Sequence[AxisRecord], metric: MetricRecord, roles: Sequence[str] | None = None
) -> dict[RowAtSize, dict[int, str]]:
    """Return the keys of the entry's scored cells on these axes, by row and then by seed."""
    rows = {(axis.name, row.name) for axis in axes for row in axis.design.rows if roles is None or row.role in roles}
    keys: dict[RowAtSize, dict[int, str]] = {}
    for cell in entry.study.record.cells:
        finished = entry.study.cells.get(cell.key)
        is_scored = finished is not None and metric.key in finished.scores
        if cell.model == entry.model.name and (cell.axis, cell.trained_on) in rows and is_scored:
            keys.setdefault(RowAtSize(cell.trained_on, cell.size), {}).setdefault(cell.seed, cell.key)
    return keys


def _pair_rows(first: Sequence[RowAtSize], second: Sequence[RowAtSize]) -> list[tuple[RowAtSize, RowAtSize]]:
    """Pair rows of the same name. If each entry has only one row, pair those."""
    first_by_name = group_items(first, lambda row: row.trained_on)
    second_by_name = group_items(second, lambda row: row.trained_on)
    if len(first_by_name) == len(second_by_name) == 1:
        return _pair_sizes(first, second)
    shared_names = [name for name in first_by_name if name in second_by_name]
    return [pair for name in shared_names for pair in _pair_sizes(first_by_name[name], second_by_name[name])]


def _pair_sizes(first: Sequence[RowAtSize], second: Sequence[RowAtSize]) -> list[tuple[RowAtSize, RowAtSize]]:
    """Pair equal sizes. If each side has just one size left, as `--sizes all` gives on two files, pair those too."""
    pairs = [(left, right) for left, right in product(first, second) if left.size == right.size]
    shared_sizes = {left.size for left, _ in pairs}
    first_left = [row for row in first if row.size not in shared_sizes]
    second_left = [row for row in second if row.size not in shared_sizes]
    if len(first_left) == len(second_left) == 1:
        pairs.append((first_left[0], second_left[0]))
    return sorted(pairs, key=lambda pair: pair[0].size)


def _estimate_row(
    entry: Entry, keys: Mapping[int, str], metric: MetricRecord, columns: MatrixColumns
) -> dict[str, Estimate]:
    scores = {seed: entry.study.cells[key].scores[metric.key] for seed, key in keys.items()}
    return columns.estimate_means(scores, metric.range)


def _list_rows(entry: Entry) -> str:
    if not entry.study.record.trains:
        return "no training"
    cells = [cell for cell in entry.study.record.cells if cell.model == entry.model.name]
    rows = unique(f"{cell.trained_on} at {cell.size:,}" for cell in cells if cell.key in entry.study.cells)
    return join_words(rows[:6]) + (" among others" if len(rows) > 6 else "") if rows else "none"
