"""Draws line charts, as files and for the HTML page."""

from collections.abc import Sequence
from math import ceil, isnan
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FixedLocator, MaxNLocator, StrMethodFormatter

from subbench.core.design import ALL
from subbench.reporting.blocks import escape_controls
from subbench.reporting.figures.charts import Chart, Panel
from subbench.reporting.figures.save import save_png_and_pdf, save_svg
from subbench.reporting.figures.style import HTML_STYLE, STYLE, TITLE_FONT_SIZE, wrap_label, wrap_title

# This is the palette of Okabe and Ito, without its pale yellow.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
_MARKERS = "os^Dv<>Ph*X"
_DASHES = ("-", "--", "-.")
_MOST_MARKERS_ON_A_LINE = 10
_PAPER_WIDTH = 6.5
_HTML_PANEL_SIZE = (3.0, 2.0)
_HTML_PLOT_AREA = (0.19, 0.2, 0.75, 0.73)
"""The left, bottom, width and height, as shares of the panel. Fixed margins spare the time of a layout engine."""
_LEGEND_SAMPLE_SIZE = (0.36, 0.1)


def draw_chart_files(chart: Chart, caption: str) -> dict[str, bytes]:
    """Draw the whole chart for a paper, and return its PNG and PDF files by their suffixes."""
    row_count = ceil(len(chart.panels) / chart.panels_in_a_row)
    width = min(_PAPER_WIDTH, 1 + 2.5 * chart.panels_in_a_row)
    with rc_context(STYLE):
        figure = Figure(figsize=(width, 0.9 + 1.75 * row_count), layout="constrained")
        grid = figure.add_gridspec(row_count, chart.panels_in_a_row)
        plots = [figure.add_subplot(grid[index]) for index in range(len(chart.panels))]
        _draw_panels(plots, chart.panels)
        for plot, panel in zip(plots, chart.panels, strict=True):
            plot.set_title(wrap_label(panel.title, 30))
        figure.suptitle(wrap_title(f"{chart.title}: {caption}", width), fontsize=TITLE_FONT_SIZE)
        _add_legend(figure, chart)
        return save_png_and_pdf(figure)


def draw_panel_svgs(chart: Chart) -> list[bytes]:
    """Draw each panel as an SVG file of its own, so that a narrow page can put them under each other.

    They have no titles and no legend, since the page wraps names better than a figure can.
    """
    with rc_context(HTML_STYLE):
        # The plots lie on top of each other in one figure, so that they can share scales. One is shown at a time.
        figure = Figure(figsize=_HTML_PANEL_SIZE)
        plots = [figure.add_axes(_HTML_PLOT_AREA, visible=False) for _ in chart.panels]
        _draw_panels(plots, chart.panels)
        svg_files = []
        for plot in plots:
            plot.set_visible(True)
            svg_files.append(save_svg(figure))
            plot.set_visible(False)
        return svg_files


def draw_legend_svg(line_index: int, line_name: str) -> bytes:
    """Draw a short piece of a line, to stand beside its name in the page's legend."""
    with rc_context(HTML_STYLE):
        figure = Figure(figsize=_LEGEND_SAMPLE_SIZE)
        figure.add_artist(Line2D([0, 0.5, 1], [0.5] * 3, markevery=[1], **_choose_line_style(line_index, line_name)))
        return save_svg(figure)


def _add_legend(figure: Figure, chart: Chart) -> None:
    names = [escape_controls(name) for name in chart.line_names]
    lines = figure.axes[0].get_lines()[: len(names)]
    characters_in_a_row = int(12 * figure.get_figwidth())
    characters_in_an_entry = 8 + max(map(len, names))
    column_count = max(1, min(len(names), characters_in_a_row // characters_in_an_entry))
    figure.legend(
        lines, names, title=chart.legend_title, loc="outside lower center", ncols=column_count, handlelength=3
    )


def _draw_panels(plots: Sequence[Axes], panels: Sequence[Panel]) -> None:
    # Each quantity has one scale, or noise in one panel would look as large as a gap in the next.
    first_plot_by_quantity: dict[str, Axes] = {}
    for plot, panel in zip(plots, panels, strict=True):
        if panel.quantity in first_plot_by_quantity:
            plot.sharey(first_plot_by_quantity[panel.quantity])
        else:
            first_plot_by_quantity[panel.quantity] = plot
        _draw_panel(plot, panel)


def _draw_panel(plot: Axes, panel: Panel) -> None:
    for index, name in enumerate(panel.lines):
        _draw_line(plot, panel, index, name)
    if panel.guide:
        intercept, slope = panel.guide
        x = panel.x_values[0]
        plot.axline((x, intercept + slope * x), slope=slope, color="#777777", linewidth=0.7, zorder=1.9)
    plot.set(xlabel=panel.x_label, ylabel=escape_controls(panel.quantity))
    _set_x_ticks(plot, panel.x_values)


def _draw_line(plot: Axes, panel: Panel, index: int, name: str) -> None:
    """Draw one of the panel's lines, with a band for its intervals."""
    style = _choose_line_style(index, name)
    x_values = np.add(panel.x_values, _sideways_shift(panel, index))
    values, lows, highs = zip(*panel.lines[name], strict=True)
    # A point between two missing ones has no line and no band to show it, so each gets a marker and a bar.
    is_sparse = len(values) <= 3 or any(map(isnan, values))
    marker_step = 1 if is_sparse else ceil(len(values) / _MOST_MARKERS_ON_A_LINE)
    plot.plot(x_values, values, markevery=marker_step, **style)
    plot.fill_between(x_values, lows, highs, color=style["color"], alpha=0.15, linewidth=0)
    if is_sparse:
        plot.vlines(x_values, lows, highs, color=style["color"], linewidth=0.7)


def _choose_line_style(index: int, name: str) -> dict[str, Any]:
    """Give each line its own marker and dashes as well as a colour, so that it can be told apart in grey."""
    marker = _MARKERS[index % len(_MARKERS)]
    if name == ALL:
        return {"color": "black", "linestyle": ":", "marker": marker}
    return {"color": _COLOURS[index % len(_COLOURS)], "linestyle": _DASHES[index % len(_DASHES)], "marker": marker}


def _sideways_shift(panel: Panel, line_index: int) -> float:
    """Return how far to move a line's points. If there is only one x, the lines' points would hide each other."""
    if len(panel.x_values) != 1:
        return 0
    line_count = len(panel.lines)
    spacing = min(0.06, 0.6 / line_count)
    return (line_index - (line_count - 1) / 2) * spacing


def _set_x_ticks(plot: Axes, x_values: Sequence[float]) -> None:
    if len(x_values) == 1:
        plot.set_xlim(x_values[0] - 0.5, x_values[0] + 0.5)
    if len(x_values) <= 2:
        plot.xaxis.set_major_locator(FixedLocator(x_values))
    else:
        plot.xaxis.set_major_locator(MaxNLocator(3, integer=True, steps=[1, 2, 4, 5, 10]))
    plot.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}" if max(x_values) > 10 else "{x:.3g}"))
