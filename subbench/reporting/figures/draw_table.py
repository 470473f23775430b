"""Draws a table as a figure, with the three rules of LaTeX's booktabs."""

from matplotlib import rc_context
from matplotlib.figure import Figure

from subbench.reporting.blocks import Table, escape_controls
from subbench.reporting.figures.save import save_png_and_pdf
from subbench.reporting.figures.style import STYLE, wrap_title

_CHARACTER_WIDTH = 0.068
_LINE_HEIGHT = 0.2


def draw_table_files(table: Table) -> dict[str, bytes]:
    """Draw the table, and return its PNG and PDF files by their suffixes."""
    lines = []
    for row in (table.header, *table.rows):
        lines.append([escape_controls(str(value)) for value in row])
    # The plot's units are characters across and lines down.
    column_widths = [3 + max(map(len, column)) for column in zip(*lines, strict=True)]
    total_width = sum(column_widths)
    figure_width = _CHARACTER_WIDTH * total_width
    with rc_context(STYLE):
        figure = Figure(figsize=(figure_width, _LINE_HEIGHT * len(lines)))
        plot = figure.add_axes((0, 0, 1, 1))
        plot.set(xlim=(0, total_width), ylim=(len(lines), 0), title=wrap_title(table.title, figure_width))
        plot.set_axis_off()
        for y, line in enumerate(lines):
            for column, text in enumerate(line):
                left_edge = sum(column_widths[:column])
                if column < table.text_columns:
                    plot.text(left_edge + 1, y + 0.5, text, ha="left", va="center")
                else:
                    plot.text(left_edge + column_widths[column] - 1, y + 0.5, text, ha="right", va="center")
        plot.hlines([0, 1, len(lines)], 0, total_width, "black", linewidths=[1, 0.5, 1], clip_on=False)
        return save_png_and_pdf(figure, bbox_inches="tight")
