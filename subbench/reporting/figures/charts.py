"""What the line charts show. `figures` draws them for print, and `sketches` for the page."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import isnan, nan
from typing import Any, NamedTuple

from subbench.analysis.estimates import Estimate
from subbench.analysis.learning_curves import Comparison, compare_rows, compared_rows, learning_curve
from subbench.analysis.matrix import Matrix
from subbench.analysis.prediction_bias import PredictionBias
from subbench.core.grouping import group_items

_COLUMNS = 3
_METRICS = {"f1": "F1", "exact_match": "EM"}
_NUMBERS = {("short", "long"): ("figure-3", "figure-5"), ("front", "back"): ("figure-4", "figure-6")}

BySize = Sequence[Matrix]


class Point(NamedTuple):
    """NaN stands for a hole, or for no interval."""

    value: float
    low: float = nan
    high: float = nan


@dataclass(frozen=True)
class Panel:
    """Each of the `lines` has a point for each of `xs`. A `guide` is a straight line: its level and its slope."""

    title: str
    quantity: str
    xs: Sequence[float]
    lines: Mapping[str, Sequence[Point]]
    guide: tuple[float, float] | None = None
    across: str = "training examples"

    def aside(self, line: int) -> float:
        """How far to move a line's points, as a share of the width. At a single x they would hide each other."""
        return (line - (len(self.lines) - 1) / 2) * min(0.06, 0.6 / len(self.lines)) if len(self.xs) == 1 else 0


@dataclass(frozen=True)
class Chart:
    """`name` starts with the figure's number in the paper, if it has one. `fields` name its lines and its `xs`."""

    name: str
    title: str
    panels: Sequence[Panel]
    columns: int
    fields: tuple[str, str] = ("tested_on", "size")

    @property
    def legend(self) -> str:
        return self.fields[0].replace("_", " ")

    def points(self) -> list[dict[str, Any]]:
        line, across = self.fields
        return [
            {"panel": panel.title, "quantity": panel.quantity, line: name, across: x}
            | {field: None if isnan(number) else number for field, number in point._asdict().items()}
            for panel in self.panels
            for name, points in panel.lines.items()
            for x, point in zip(panel.xs, points, strict=True)
            if not isnan(point.value)
        ]


def metric_name(matrix: Matrix) -> str:
    return _METRICS.get(matrix.metric.name, matrix.metric.name)


def series(found: Sequence[Matrix]) -> list[BySize]:
    """The matrices of one model, for each axis and ranked metric."""
    groups = group_items((matrix for matrix in found if matrix.metric.sign), lambda m: (m.axis.name, m.metric.name))
    return [group for group in groups.values() if any(row for matrix in group for row in matrix.rows.values())]


def learning_curves(by_size: BySize) -> Chart:
    first, metric, sizes = by_size[0], metric_name(by_size[0]), [matrix.size for matrix in by_size]
    names = first.axis.subdomains
    panels = [
        Panel(
            f"trained on {row}",
            metric,
            sizes,
            {name: list(map(_point, learning_curve(by_size, row, name))) for name in names},
        )
        for row in [row.name for row in first.design.rows if row.role == "subdomain" or _has_row(by_size, row.name)]
    ]
    kind = "figure-2" if (first.axis.name.partition(":")[0], metric) == ("question_type", "F1") else "curves"
    name = f"{kind}-{first.axis.name}-{first.metric.name}"
    return Chart(name, f"{metric} by {first.axis.name}", panels, min(_COLUMNS, len(panels)))


def paper_charts(found: Sequence[Matrix]) -> Iterator[Chart]:
    """Those of one model on one dataset."""
    pairs: dict[tuple[str, ...], list[BySize]] = defaultdict(list)
    every = series(found)
    with_f1 = {by_size[0].axis.name for by_size in every if by_size[0].metric.name == "f1"}
    for by_size in every:
        first = by_size[0]
        if first.metric.name != "exact_match" or first.axis.name not in with_f1:
            yield learning_curves(by_size)
        if len(first.axis.subdomains) == 2 and any(matrix.entries for matrix in by_size):
            pairs[tuple(first.axis.subdomains)].append(by_size)
    for subdomains, group in pairs.items():
        others = tuple(f"{kind}-{'-'.join(subdomains)}" for kind in ("ratio", "difference"))
        ratio, difference = _NUMBERS.get((subdomains[0], subdomains[1]), others)
        yield _comparisons(ratio, group, "ratio")
        yield _comparisons(difference, group, "difference")


def bias_chart(matrix: Matrix, found: PredictionBias) -> Chart:
    """A model that gives no offsets has no panel of positions."""
    kinds = [("length", "words", found.length), ("position", "% of the passage", found.position)]
    panels = [
        Panel(
            f"{kind}, in {unit}",
            f"predicted {kind}",
            habit.gold,
            {name: list(map(Point, values)) for name, values in habit.predicted.items()},
            guide=(0, 1),
            across=f"gold {kind}",
        )
        for kind, unit, habit in kinds
        if not all(isnan(value) for values in habit.predicted.values() for value in values)
    ]
    title = f"Predicted against gold answers, by {matrix.axis.name} at size {matrix.size:,} (equal on the grey line)"
    return Chart(f"why-{matrix.axis.name}", title, panels, len(panels), ("trained_on", "gold"))


def _comparisons(name: str, group: Sequence[BySize], kind: Comparison) -> Chart:
    one, other = compared_rows(group[0][0].axis)
    metrics = list(dict.fromkeys(by_size[0].metric.name for by_size in group))
    panels = [
        Panel(
            by_size[0].axis.name,
            f"{metric_name(by_size[0])} {kind}",
            [matrix.size for matrix in by_size],
            {name: [_point(compare_rows(m, name, kind)) for m in by_size] for name in by_size[0].columns.counts},
            guide=(1.0 if kind == "ratio" else 0.0, 0),
        )
        for by_size in sorted(group, key=lambda by_size: metrics.index(by_size[0].metric.name))
    ]
    axes = len({panel.title for panel in panels})
    title = f"Trained on {one}, {'divided by' if kind == 'ratio' else 'minus'} trained on {other}"
    return Chart(name, title, panels, min(_COLUMNS, axes if axes > 1 else len(panels)))


def _has_row(by_size: BySize, row: str) -> bool:
    return any(matrix.rows.get(row) for matrix in by_size)


def _point(estimate: Estimate | None) -> Point:
    if estimate is None:
        return Point(nan)
    return Point(estimate.value, *(nan if end is None else end for end in estimate.interval()))
