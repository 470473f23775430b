"""The paper's figures. Lines differ in marker and dash as well as in colour, so they survive a grey print."""

import io
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import ceil, isnan
from textwrap import fill
from typing import Any

from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator, MaxNLocator, StrMethodFormatter

from subbench.analysis.curves import Comparison, compared_rows, comparison, curve
from subbench.analysis.matrix import Matrix
from subbench.core.contracts import ALL, MIXED
from subbench.reporting.tables import Table, plain

# The palette of Okabe and Ito, without its pale yellow.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
_MARKERS = "os^Dv<>Ph*X"
_DASHES = ("-", "--", "-.")
_PAGE_WIDTH = 6.5
_COLUMNS = 3
_STYLE: Any = {
    "font.size": 8,
    "axes.titlesize": 8,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "grid.color": "#e6e6e6",
    "legend.frameon": False,
    "lines.linewidth": 1.1,
    "lines.markersize": 3.5,
    "pdf.fonttype": 42,  # Publishers refuse Type 3 fonts.
    "text.parse_math": False,
    "text.usetex": False,
}
_METRICS = {"f1": "F1", "exact_match": "EM"}
_NUMBERS = {("short", "long"): ("figure-3", "figure-5"), ("front", "back"): ("figure-4", "figure-6")}

BySize = Sequence[Matrix]


@dataclass(frozen=True)
class Panel:
    title: str
    quantity: str
    sizes: Sequence[int]
    lines: dict[str, list[float]]
    level: float | None = None


@dataclass(frozen=True)
class Chart:
    """`name` starts with the figure's number in the paper, if it has one."""

    name: str
    title: str
    panels: Sequence[Panel]
    columns: int


def charts(found: Sequence[Matrix]) -> Iterator[Chart]:
    """Those of one model on one dataset."""
    series: dict[tuple[str, str], list[Matrix]] = defaultdict(list)
    for matrix in found:
        if matrix.metric.higher_is_better is not None and any(matrix.rows.values()):
            series[matrix.axis.name, matrix.metric.name].append(matrix)
    pairs: dict[tuple[str, ...], list[BySize]] = defaultdict(list)
    for by_size in series.values():
        first = by_size[0]
        if first.metric.name != "exact_match" or (first.axis.name, "f1") not in series:
            yield _learning_curves(by_size)
        if len(first.axis.subdomains) == 2 and any(matrix.complete for matrix in by_size):
            pairs[tuple(first.axis.subdomains)].append(by_size)
    for subdomains, group in pairs.items():
        others = tuple(f"{kind}-{'-'.join(subdomains)}" for kind in ("ratio", "difference"))
        ratio, difference = _NUMBERS.get((subdomains[0], subdomains[1]), others)
        yield _comparisons(ratio, group, "ratio")
        yield _comparisons(difference, group, "difference")


def _learning_curves(by_size: BySize) -> Chart:
    first = by_size[0]
    metric = _METRICS.get(first.metric.name, first.metric.name)
    rows = [*first.axis.subdomains, *[MIXED] * any(matrix.rows.get(MIXED) for matrix in by_size)]
    sizes = [matrix.size for matrix in by_size]
    panels = [
        Panel(f"trained on {row}", metric, sizes, {name: curve(by_size, row, name) for name in first.axis.subdomains})
        for row in rows
    ]
    kind = "figure-2" if (first.axis.name.partition(":")[0], metric) == ("question_type", "F1") else "curves"
    name = f"{kind}-{first.axis.name}-{first.metric.name}"
    return Chart(name, f"{metric} by {first.axis.name}", panels, min(_COLUMNS, len(panels)))


def _comparisons(name: str, group: Sequence[BySize], kind: Comparison) -> Chart:
    one, other = compared_rows(group[0][0].axis)
    metrics = list(dict.fromkeys(by_size[0].metric.name for by_size in group))
    panels = [
        Panel(
            by_size[0].axis.name,
            f"{_METRICS.get(by_size[0].metric.name, by_size[0].metric.name)} {kind}",
            [matrix.size for matrix in by_size],
            {column: comparison(by_size, column, kind) for column in by_size[0].counts},
            level=1.0 if kind == "ratio" else 0.0,
        )
        for by_size in sorted(group, key=lambda by_size: metrics.index(by_size[0].metric.name))
    ]
    axes = len({panel.title for panel in panels})
    title = f"Trained on {one}, {'divided by' if kind == 'ratio' else 'minus'} trained on {other}"
    return Chart(name, title, panels, min(_COLUMNS, axes if axes > 1 else len(panels)))


def points(chart: Chart) -> Iterator[dict[str, Any]]:
    """The numbers that a chart draws."""
    for panel in chart.panels:
        for tested_on, values in panel.lines.items():
            for size, value in zip(panel.sizes, values, strict=True):
                if not isnan(value):
                    yield {
                        "panel": panel.title,
                        "quantity": panel.quantity,
                        "tested_on": tested_on,
                        "size": size,
                        "value": value,
                    }


def draw(chart: Chart, caption: str) -> dict[str, bytes]:
    with rc_context(_STYLE):
        rows = ceil(len(chart.panels) / chart.columns)
        width = min(_PAGE_WIDTH, 1 + 2.5 * chart.columns)
        figure = Figure(figsize=(width, 0.9 + 1.75 * rows), layout="constrained")
        plots = figure.subplots(rows, chart.columns, squeeze=False).flatten()
        scales: dict[str, Any] = {}
        for plot, panel in zip(plots, chart.panels, strict=False):
            # One scale for each quantity, or noise in one panel would look as large as a gap in the next.
            if (first := scales.setdefault(panel.quantity, plot)) is not plot:
                plot.sharey(first)
            _draw_panel(plot, panel)
        for plot in plots[len(chart.panels) :]:
            plot.remove()
        figure.suptitle(_wrapped(f"{chart.title}: {caption}", width), fontsize=9)
        names = [plain(name) for name in chart.panels[0].lines]
        handles = plots[0].get_lines()[: len(names)]
        columns = max(1, min(len(names), int(12 * width) // (8 + max(map(len, names)))))
        figure.legend(handles, names, title="tested on", loc="outside lower center", ncols=columns, handlelength=3)
        return _saved(figure)


def _draw_panel(plot: Any, panel: Panel) -> None:
    for number, (name, values) in enumerate(panel.lines.items()):
        colour, dashes = ("black", ":") if name == ALL else (_COLOURS[number % len(_COLOURS)], _DASHES[number % 3])
        marker, every = _MARKERS[number % len(_MARKERS)], ceil(len(values) / 10)
        # A point between two holes has no line to show it.
        plot.plot(
            panel.sizes,
            values,
            color=colour,
            linestyle=dashes,
            marker=marker,
            markevery=1 if any(map(isnan, values)) else every,
        )
    if panel.level is not None:
        plot.axhline(panel.level, color="#777777", linewidth=0.7, zorder=1.9)
    plot.set(title=fill(plain(panel.title), 30), xlabel="training examples", ylabel=plain(panel.quantity))
    few = len(panel.sizes) <= 2
    plot.xaxis.set_major_locator(
        FixedLocator(panel.sizes) if few else MaxNLocator(3, integer=True, steps=[1, 2, 4, 5, 10])
    )
    plot.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))


def draw_table(table: Table) -> dict[str, bytes]:
    """In the manner of booktabs."""
    with rc_context(_STYLE):
        rows = [[plain(cell) for cell in row] for row in (table.header, *table.rows)]
        widths = [3 + max(map(len, column)) for column in zip(*rows, strict=True)]
        width = 0.068 * sum(widths)
        figure = Figure(figsize=(width, 0.2 * len(rows)))
        plot = figure.add_axes((0, 0, 1, 1))
        plot.set(xlim=(0, sum(widths)), ylim=(len(rows), 0), title=_wrapped(table.title, width))
        plot.set_axis_off()
        for line, row in enumerate(rows):
            for column, cell in enumerate(row):
                left = column < table.text
                x = sum(widths[:column]) + (1 if left else widths[column] - 1)
                plot.text(x, line + 0.5, cell, ha="left" if left else "right", va="center")
        plot.hlines([0, 1, len(rows)], 0, sum(widths), "black", linewidths=[1, 0.5, 1], clip_on=False)
        return _saved(figure, bbox_inches="tight")


def _wrapped(text: str, inches: float) -> str:
    return fill(plain(text), int(13 * inches), break_on_hyphens=False)


def _saved(figure: Figure, **options: Any) -> dict[str, bytes]:
    png, pdf = io.BytesIO(), io.BytesIO()
    figure.savefig(png, format="png", dpi=300, **options)
    figure.savefig(pdf, format="pdf", metadata={"CreationDate": None}, **options)
    return {"png": png.getvalue(), "pdf": pdf.getvalue()}
