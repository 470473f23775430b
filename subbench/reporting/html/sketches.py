"""The geometry of a chart on the page, which draws it as SVG in the reader's colours."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from math import isnan

from matplotlib.ticker import MaxNLocator

from subbench.reporting.figures.charts import Chart, Panel, Point

LEFT, RIGHT, TOP, BOTTOM = 46, 284, 8, 160
"""Of the plot, in a view of 300 by 200."""
_MOST_MARKERS = 12


@dataclass(frozen=True)
class Line:
    """SVG paths, and each marked point's place and numbers."""

    path: str
    band: str
    markers: Sequence[tuple[float, float, str]]


@dataclass(frozen=True)
class Sketch:
    panel: Panel
    lines: Sequence[Line]
    guide: str
    x_ticks: Sequence[tuple[float, str]]
    y_ticks: Sequence[tuple[float, str]]


class _Scale:
    def __init__(self, values: Sequence[float], start: float, stop: float, ticks: int) -> None:
        known = sorted({value for value in values if not isnan(value)}) or [0.0]
        locator = MaxNLocator(ticks, steps=[1, 2, 5, 10])
        self.marks = list(locator.tick_values(known[0], known[-1])) if len(known) > 1 else known
        self._start, self._stop = start, stop

    def __call__(self, value: float) -> float:
        low, high = self.marks[0], self.marks[-1]
        return round(
            self._start + (self._stop - self._start) * ((value - low) / (high - low) if high > low else 0.5), 1
        )

    def moved(self, share: float) -> Callable[[float], float]:
        return lambda value: round(self(value) + share * (self._stop - self._start), 1)

    def ticks(self) -> list[tuple[float, str]]:
        return [(self(mark), f"{round(mark, 6):z,.6g}") for mark in self.marks]


def sketches(chart: Chart) -> Iterator[Sketch]:
    """Panels of one quantity share their scale."""
    for panel in chart.panels:
        alike = [other for other in chart.panels if other.quantity == panel.quantity]
        heights = [number for other in alike for line in other.lines.values() for point in line for number in point]
        ends = [(x, panel.guide[0] + panel.guide[1] * x) for x in (panel.xs[0], panel.xs[-1])] if panel.guide else []
        x, y = _Scale(panel.xs, LEFT, RIGHT, 4), _Scale([*heights, *(end for _, end in ends)], BOTTOM, TOP, 5)
        lines = [
            _line(name, list(zip(panel.xs, points, strict=True)), x.moved(panel.aside(number)), y)
            for number, (name, points) in enumerate(panel.lines.items())
        ]
        yield Sketch(panel, lines, _path([(x(at), y(end)) for at, end in ends]), x.ticks(), y.ticks())


def _line(name: str, points: Sequence[tuple[float, Point]], x: Callable[[float], float], y: _Scale) -> Line:
    runs = [list(run) for hole, run in groupby(points, lambda pair: isnan(pair[1].value)) if not hole]
    bands = [[(at, point) for at, point in run if not isnan(point.low)] for run in runs]
    marked = [pair for run in runs for pair in (run if len(run) <= _MOST_MARKERS else [run[0], run[-1]])]
    return Line(
        "".join(_path([(x(at), y(point.value)) for at, point in run]) for run in runs),
        "".join(
            _path([*((x(at), y(p.low)) for at, p in band), *((x(at), y(p.high)) for at, p in reversed(band))]) + "Z"
            for band in bands
            if band
        ),
        [(x(at), y(point.value), f"{name}: {point.value:.4g} at {at:,.6g}") for at, point in marked],
    )


def _path(corners: Sequence[tuple[float, float]]) -> str:
    return ("M" if corners else "") + "L".join(f"{x:g} {y:g}" for x, y in corners)
