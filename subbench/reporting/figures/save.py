"""Saves a matplotlib figure as bytes. The same figure always gives the same bytes."""

import io
from typing import Any

from matplotlib.figure import Figure


def save_png_and_pdf(figure: Figure, **options: Any) -> dict[str, bytes]:
    """Return the contents of both files, by their suffixes."""
    layout = figure.get_layout_engine()
    if layout:  # Left in place, it would lay the figure out for each file, and draw it twice to do so.
        layout.execute(figure)
        figure.set_layout_engine(None)
    return {
        "png": _save(figure, format="png", dpi=300, **options),
        "pdf": _save(figure, format="pdf", metadata={"CreationDate": None}, **options),
    }


def save_svg(figure: Figure) -> bytes:
    """Return an SVG file that has no background and no metadata."""
    no_metadata = dict.fromkeys(("Creator", "Date", "Format", "Type"))
    return _save(figure, format="svg", transparent=True, metadata=no_metadata)


def _save(figure: Figure, **options: Any) -> bytes:
    file = io.BytesIO()
    figure.savefig(file, **options)
    return file.getvalue()
