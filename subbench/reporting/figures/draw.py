"""Figures for print. Lines differ in marker and dash as well as in colour, so they survive a grey print."""

import io
from math import ceil, isnan
from textwrap import fill
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator, MaxNLocator, StrMethodFormatter

from subbench.analysis.matrix import Matrix
from subbench.core.design import ALL
from subbench.reporting.blocks import Number, Table, escape_controls
from subbench.reporting.figures.charts import Chart, Panel, metric_name
from subbench.reporting.views.numbers import NO_VALUE, format_estimate

# The palette of Okabe and Ito, without its pale yellow.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
_MARKERS = "os^Dv<>Ph*X"
_DASHES = ("-", "--", "-.")
_PAGE_WIDTH = 6.5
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
        names = [escape_controls(name) for name in chart.panels[0].lines]
        handles = plots[0].get_lines()[: len(names)]
        columns = max(1, min(len(names), int(12 * width) // (8 + max(map(len, names)))))
        figure.legend(handles, names, title=chart.legend, loc="outside lower center", ncols=columns, handlelength=3)
        return _saved(figure)


def _draw_panel(plot: Any, panel: Panel) -> None:
    for number, (name, points) in enumerate(panel.lines.items()):
        colour, dashes = ("black", ":") if name == ALL else (_COLOURS[number % len(_COLOURS)], _DASHES[number % 3])
        values, lows, highs = zip(*points, strict=True)
        # A point between two holes has no line to show it, and no band.
        sparse = len(values) <= 3 or any(map(isnan, values))
        marker, every = _MARKERS[number % len(_MARKERS)], 1 if sparse else ceil(len(values) / 10)
        xs = np.add(panel.xs, panel.aside(number))
        plot.plot(xs, values, color=colour, linestyle=dashes, marker=marker, markevery=every)
        plot.fill_between(xs, lows, highs, color=colour, alpha=0.15, linewidth=0)
        if sparse:
            plot.vlines(xs, lows, highs, color=colour, linewidth=0.7)
    if panel.guide:
        level, slope = panel.guide
        ends = np.array([panel.xs[0], panel.xs[-1]])
        plot.axline((ends[0], level + slope * ends[0]), slope=slope, color="#777777", linewidth=0.7, zorder=1.9)
    plot.set(title=fill(escape_controls(panel.title), 30), xlabel=panel.across, ylabel=escape_controls(panel.quantity))
    if len(panel.xs) == 1:
        plot.set_xlim(panel.xs[0] - 0.5, panel.xs[0] + 0.5)
    few = len(panel.xs) <= 2
    plot.xaxis.set_major_locator(
        FixedLocator(panel.xs) if few else MaxNLocator(3, integer=True, steps=[1, 2, 4, 5, 10])
    )
    plot.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))


def draw_heat_map(matrix: Matrix, caption: str) -> dict[str, bytes]:
    rows, columns = list(matrix.rows), list(matrix.columns.counts)
    cells = [
        [format_estimate(row[name] if row else None, matrix.metric) for name in columns] for row in matrix.rows.values()
    ]
    values = np.array([[cell.value if isinstance(cell, Number) else np.nan for cell in row] for row in cells])
    shades = np.array([[matrix.shade(value) for value in row] for row in values])
    with rc_context(_STYLE):
        has_ends = any(isinstance(cell, Number) and cell.ends for row in cells for cell in row)
        width = max(3.2, 1.2 + (0.8 if has_ends else 0.62) * len(columns))
        figure = Figure(figsize=(width, 1.3 + 0.4 * len(rows)), layout="constrained")
        plot = figure.subplots()
        plot.pcolormesh(shades, cmap="Blues", vmin=0, vmax=1.15, edgecolors="white", linewidth=1)
        for (y, x), shade in np.ndenumerate(shades):
            text = NO_VALUE if isnan(shade) else str(cells[y][x]).replace(" ", "\n", 1)
            style: Any = {
                "color": "white" if shade > 0.65 else "black",
                "weight": "bold" if rows[y] == columns[x] else None,
            }
            plot.text(x + 0.5, y + 0.5, text, ha="center", va="center", fontsize=7, **style)
        turned: Any = {"rotation": 35, "ha": "right"} if max(map(len, columns)) > 8 else {}
        plot.set_xticks(np.arange(len(columns)) + 0.5, [fill(escape_controls(name), 20) for name in columns], **turned)
        plot.set_yticks(np.arange(len(rows)) + 0.5, [fill(escape_controls(name), 14) for name in rows])
        plot.set(xlabel="tested on", ylabel="trained on", ylim=(len(rows), 0), frame_on=False)
        plot.tick_params(length=0)
        plot.grid(False)
        title = f"{metric_name(matrix)} by {matrix.axis.name} at size {matrix.size:,}: {caption}"
        figure.suptitle(_wrapped(title, width), fontsize=9)
        return _saved(figure)


def draw_table(table: Table) -> dict[str, bytes]:
    """In the manner of booktabs."""
    with rc_context(_STYLE):
        rows = [[escape_controls(str(cell)) for cell in row] for row in (table.header, *table.rows)]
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
    return fill(escape_controls(text), int(13 * inches), break_on_hyphens=False)


def _saved(figure: Figure, **options: Any) -> dict[str, bytes]:
    if layout := figure.get_layout_engine():  # Once: each saving would lay it out again, and draw it twice for that.
        layout.execute(figure)
        figure.set_layout_engine(None)
    png, pdf = io.BytesIO(), io.BytesIO()
    figure.savefig(png, format="png", dpi=300, **options)
    figure.savefig(pdf, format="pdf", metadata={"CreationDate": None}, **options)
    return {"png": png.getvalue(), "pdf": pdf.getvalue()}
