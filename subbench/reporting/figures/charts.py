"""Decides what each line chart shows. `draw_chart.py` draws them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import isnan, nan
from typing import Any, NamedTuple

from subbench.analysis.estimates import Estimate
from subbench.analysis.learning_curves import Comparison, compare_rows, compared_rows, learning_curve
from subbench.analysis.matrix import Matrix
from subbench.analysis.mixtures import MixtureCurve
from subbench.analysis.prediction_bias import BinnedMeans, PredictionBias
from subbench.core.grouping import group_items
from subbench.core.sequences import unique
from subbench.reporting.blocks import escape_controls

_MOST_PANELS_IN_A_ROW = 3
_METRIC_ABBREVIATIONS = {"f1": "F1", "exact_match": "EM"}
_NAMES_IN_THE_PAPER = {
    ("ratio", "short", "long"): "figure-3",
    ("ratio", "front", "back"): "figure-4",
    ("difference", "short", "long"): "figure-5",
    ("difference", "front", "back"): "figure-6",
}

BySize = Sequence[Matrix]
"""One model's matrices on one axis and by one metric, from the smallest size to the largest."""


class Point(NamedTuple):
    """A value and its interval. NaN stands for a value that is missing, or that has no interval."""

    value: float
    low: float = nan
    high: float = nan


class Guide(NamedTuple):
    """A straight line to compare a panel's lines with."""

    intercept: float
    slope: float


@dataclass(frozen=True)
class Panel:
    """One plot of a chart. Each of its `lines` has a point for each of the `x_values`."""

    title: str
    quantity: str
    x_values: Sequence[float]
    lines: Mapping[str, Sequence[Point]]
    guide: Guide | None = None
    x_label: str = "training examples"


@dataclass(frozen=True)
class Chart:
    """Panels that have the same lines. The `name` starts with the figure's number in the paper, if it has one."""

    name: str
    title: str
    panels: Sequence[Panel]
    panels_in_a_row: int
    line_column: str = "tested_on"
    """The column of the chart's flat rows that names a point's line."""
    x_column: str = "size"

    @property
    def legend_title(self) -> str:
        return self.line_column.replace("_", " ")

    @property
    def line_names(self) -> list[str]:
        return list(self.panels[0].lines)

    def list_rows(self) -> list[dict[str, Any]]:
        """Return a flat row for each point that has a value."""
        return [row for panel in self.panels for row in self._build_rows(panel)]

    def _build_rows(self, panel: Panel) -> Iterator[dict[str, Any]]:
        for line, points in panel.lines.items():
            for x, point in zip(panel.x_values, points, strict=True):
                if not isnan(point.value):
                    yield {
                        "panel": panel.title,
                        "quantity": panel.quantity,
                        self.line_column: line,
                        self.x_column: x,
                        "value": point.value,
                        "low": None if isnan(point.low) else point.low,
                        "high": None if isnan(point.high) else point.high,
                    }


def abbreviate_metric(matrix: Matrix) -> str:
    """Return the name of the matrix's metric as a paper would write it."""
    return _METRIC_ABBREVIATIONS.get(matrix.metric.name, matrix.metric.name)


def group_by_axis_and_metric(matrices: Sequence[Matrix]) -> list[BySize]:
    """Group one model's matrices. A group is left out if it has no score, or if its metric ranks no model."""
    rankable = [matrix for matrix in matrices if matrix.metric.sign]
    groups = group_items(rankable, lambda matrix: (matrix.axis.name, matrix.metric.name))
    return [by_size for by_size in groups.values() if any(matrix.has_scores for matrix in by_size)]


def build_paper_charts(matrices: Sequence[Matrix]) -> Iterator[Chart]:
    """Yield the paper's charts for one model on one dataset: learning curves, and then ratios and differences."""
    groups = group_by_axis_and_metric(matrices)
    axes_with_f1 = {by_size[0].axis.name for by_size in groups if by_size[0].metric.name == "f1"}
    for by_size in groups:
        first = by_size[0]
        f1_stands_in = first.metric.name == "exact_match" and first.axis.name in axes_with_f1
        if not f1_stands_in and (first.seeks_the_gap or len(by_size) > 1):
            yield build_learning_curves(by_size)

    comparable = [by_size for by_size in groups if _has_two_rows_to_compare(by_size)]
    for same_subdomains in group_items(comparable, lambda by_size: tuple(by_size[0].axis.subdomains)).values():
        yield _build_comparison(same_subdomains, "ratio")
        yield _build_comparison(same_subdomains, "difference")


def build_learning_curves(by_size: BySize) -> Chart:
    """Return a chart of scores against sizes, with a panel for each row and a line for each test subdomain."""
    first = by_size[0]
    metric = abbreviate_metric(first)
    sizes = [matrix.size for matrix in by_size]
    panels = []
    for row in first.design.rows:
        has_scores = any(matrix.rows.get(row.name) for matrix in by_size)
        if row.role == "subdomain" or has_scores:
            curves = {column: learning_curve(by_size, row.name, column) for column in first.axis.subdomains}
            lines = {column: list(map(_make_point, curve)) for column, curve in curves.items()}
            panels.append(Panel(f"trained on {row.name}", metric, sizes, lines))

    axis_without_options = first.axis.name.partition(":")[0]
    prefix = "figure-2" if axis_without_options == "question_type" and metric == "F1" else "curves"
    name = f"{prefix}-{first.axis.name}-{first.metric.name}"
    return Chart(name, f"{metric} by {first.axis.name}", panels, min(_MOST_PANELS_IN_A_ROW, len(panels)))


def build_mixture_chart(curve: MixtureCurve) -> Chart:
    """Return a chart of the scores on a subdomain, and on the others, against its share in training."""
    matrix = curve.matrix
    metric = abbreviate_metric(matrix)
    lines = {
        curve.subdomain: [_make_point(point.score) for point in curve.points],
        curve.name_of_others: [_make_point(point.others) for point in curve.points],
    }
    percentages = [round(100 * point.share, 6) for point in curve.points]
    x_label = f"% of {escape_controls(curve.subdomain)} in training"
    panel = Panel(f"{matrix.size:,} training examples", metric, percentages, lines, x_label=x_label)
    name = f"mixture-{matrix.axis.name}-{curve.subdomain}-{matrix.metric.name}"
    return Chart(name, f"{metric} by the share of {curve.subdomain}", [panel], 1, x_column="percent")


def _has_two_rows_to_compare(by_size: BySize) -> bool:
    return len(by_size[0].axis.subdomains) == 2 and any(matrix.entries for matrix in by_size)


def _build_comparison(groups: Sequence[BySize], kind: Comparison) -> Chart:
    """Return a chart of one row against the other, with a panel for each metric and axis."""
    metrics = unique(by_size[0].metric.name for by_size in groups)
    in_order_of_metrics = sorted(groups, key=lambda by_size: metrics.index(by_size[0].metric.name))
    panels = [_build_comparison_panel(by_size, kind) for by_size in in_order_of_metrics]
    axis_count = len({by_size[0].axis.name for by_size in groups})
    panels_in_a_row = axis_count if axis_count > 1 else len(panels)

    axis = groups[0][0].axis
    first_subdomain, second_subdomain = axis.subdomains
    name_parts = kind, first_subdomain, second_subdomain
    name = _NAMES_IN_THE_PAPER.get(name_parts, "-".join(name_parts))
    first_row, second_row = compared_rows(axis)
    operation = "divided by" if kind == "ratio" else "minus"
    title = f"Trained on {first_row}, {operation} trained on {second_row}"
    return Chart(name, title, panels, min(_MOST_PANELS_IN_A_ROW, panels_in_a_row))


def _build_comparison_panel(by_size: BySize, kind: Comparison) -> Panel:
    first = by_size[0]
    lines = {}
    for column in first.columns.counts:
        lines[column] = [_make_point(compare_rows(matrix, column, kind)) for matrix in by_size]
    rows_are_equal = Guide(intercept=1.0 if kind == "ratio" else 0.0, slope=0)
    sizes = [matrix.size for matrix in by_size]
    return Panel(first.axis.name, f"{abbreviate_metric(first)} {kind}", sizes, lines, rows_are_equal)


def build_bias_chart(matrix: Matrix, bias: PredictionBias) -> Chart:
    """Return a chart of predicted against gold answers. A model that gives no offsets has no panel of positions."""
    panels = [
        _build_bias_panel("length", "words", bias.length),
        _build_bias_panel("position", "% of the passage", bias.position),
    ]
    panels = [panel for panel in panels if _has_values(panel)]
    title = f"Predicted against gold answers, by {matrix.axis.name} at size {matrix.size:,} (equal on the grey line)"
    return Chart(f"why-{matrix.axis.name}", title, panels, len(panels), line_column="trained_on", x_column="gold")


def _build_bias_panel(measure: str, unit: str, means: BinnedMeans) -> Panel:
    return Panel(
        title=f"{measure}, in {unit}",
        quantity=f"predicted {measure}",
        x_values=means.gold,
        lines={row: list(map(Point, values)) for row, values in means.predicted.items()},
        guide=Guide(intercept=0, slope=1),
        x_label=f"gold {measure}",
    )


def _has_values(panel: Panel) -> bool:
    return any(not isnan(point.value) for points in panel.lines.values() for point in points)


def _make_point(estimate: Estimate | None) -> Point:
    if estimate is None:
        return Point(nan)
    low, high = estimate.interval()
    return Point(estimate.value, nan if low is None else low, nan if high is None else high)
