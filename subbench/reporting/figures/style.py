"""Sets how all figures look. Sizes are in inches, as in matplotlib."""

from textwrap import fill
from typing import Any

from subbench.reporting.blocks import escape_controls

STYLE: Any = {
    "font.size": 8,
    "axes.titlesize": 8,
    "axes.titley": 1.0,  # Without a fixed place, each drawing would search for one.
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "grid.color": "#e6e6e6",
    "legend.frameon": False,
    "lines.linewidth": 1.1,
    "lines.markersize": 3.5,
    "pdf.fonttype": 42,  # Publishers refuse Type 3 fonts.
    # Names come from users, so nothing is read as mathematics or as TeX.
    "text.parse_math": False,
    "text.usetex": False,
    "axes.formatter.use_mathtext": False,
}

_GREY = "#7f8a96"
HTML_STYLE: Any = STYLE | {
    "svg.fonttype": "none",  # Text stays text.
    "svg.hashsalt": "subbench",  # Without it, ids are random.
    "figure.autolayout": False,
    "figure.constrained_layout.use": False,
    # Black text is written with no colour, so it takes that of the page. The grey shows on light and on dark.
    "axes.labelcolor": "black",
    "xtick.labelcolor": "black",
    "ytick.labelcolor": "black",
    "axes.edgecolor": _GREY,
    "xtick.color": _GREY,
    "ytick.color": _GREY,
    "grid.color": _GREY,
    "grid.alpha": 0.25,
}

TITLE_FONT_SIZE = 9
_TITLE_CHARACTERS_IN_AN_INCH = 13


def wrap_title(title: str, figure_width: float) -> str:
    return fill(escape_controls(title), int(_TITLE_CHARACTERS_IN_AN_INCH * figure_width), break_on_hyphens=False)


def wrap_label(label: str, characters: int) -> str:
    return fill(escape_controls(label), characters)
