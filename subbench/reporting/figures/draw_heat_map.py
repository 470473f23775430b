"""Draws a matrix as a heat map."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from subbench.analysis.contrasts import Place
from subbench.analysis.matrix import Matrix
from subbench.reporting.blocks import Number, TableValue
from subbench.reporting.figures.charts import abbreviate_metric
from subbench.reporting.figures.save import save_png_and_pdf
from subbench.reporting.figures.style import STYLE, TITLE_FONT_SIZE, wrap_label, wrap_title
from subbench.reporting.views.numbers import format_estimate

_DARKEST_SHADE_UNDER_BLACK_TEXT = 0.65
_LONGEST_LEVEL_HEADING = 8


def draw_heat_map_files(matrix: Matrix, caption: str) -> dict[str, bytes]:
    """Draw the matrix, and return its PNG and PDF files by their suffixes."""
    rows = list(matrix.rows)
    columns = list(matrix.columns.counts)
    entries = _format_entries(matrix)
    needs_wide_columns = any(isinstance(entry, Number) and entry.ends for entry in entries.values())
    column_width = 0.8 if needs_wide_columns else 0.62
    width = max(3.2, 1.2 + column_width * len(columns))
    title = f"{abbreviate_metric(matrix)} by {matrix.axis.name} at size {matrix.size:,}: {caption}"
    with rc_context(STYLE):
        figure = Figure(figsize=(width, 1.3 + 0.4 * len(rows)), layout="constrained")
        plot = figure.add_subplot()
        _draw_entries(plot, matrix, entries)
        _label_sides(plot, rows, columns)
        figure.suptitle(wrap_title(title, width), fontsize=TITLE_FONT_SIZE)
        return save_png_and_pdf(figure)


def _format_entries(matrix: Matrix) -> dict[Place, TableValue]:
    """Return every entry, row by row. Those of an unfinished row are dashes."""
    entries = {}
    for trained_on, row in matrix.rows.items():
        for tested_on in matrix.columns.counts:
            entries[Place(trained_on, tested_on)] = format_estimate(row[tested_on] if row else None, matrix.metric)
    return entries


def _draw_entries(plot: Axes, matrix: Matrix, entries: Mapping[Place, TableValue]) -> None:
    """Shade each entry's square, and write the score on it. A row's score on its own subdomain is bold."""
    column_count = len(matrix.columns.counts)
    shades = [matrix.shade(entry.value) if isinstance(entry, Number) else np.nan for entry in entries.values()]
    grid = np.reshape(shades, (-1, column_count))
    plot.pcolormesh(grid, cmap="Blues", vmin=0, vmax=1.15, edgecolors="white", linewidth=1)
    for index, (place, entry) in enumerate(entries.items()):
        y, x = divmod(index, column_count)
        plot.text(
            x + 0.5,
            y + 0.5,
            str(entry).replace(" ", "\n", 1),  # The interval goes under the score.
            ha="center",
            va="center",
            fontsize=7,
            color="white" if shades[index] > _DARKEST_SHADE_UNDER_BLACK_TEXT else "black",
            weight="bold" if place.trained_on == place.tested_on else None,
        )


def _label_sides(plot: Axes, rows: Sequence[str], columns: Sequence[str]) -> None:
    slant: dict[str, Any] = {}
    if max(map(len, columns)) > _LONGEST_LEVEL_HEADING:
        slant = {"rotation": 35, "ha": "right"}
    plot.set_xticks(np.arange(len(columns)) + 0.5, [wrap_label(name, 20) for name in columns], **slant)
    plot.set_yticks(np.arange(len(rows)) + 0.5, [wrap_label(name, 14) for name in rows])
    plot.set(xlabel="tested on", ylabel="trained on", ylim=(len(rows), 0), frame_on=False)
    plot.tick_params(length=0)
    plot.grid(False)
