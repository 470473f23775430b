"""Defines `Results`, which every command returns."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from subbench.core.errors import SubbenchError
from subbench.reporting.blocks import Block
from subbench.reporting.formats import latex, markup, terminal
from subbench.study.settings import Format

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, repr=False)
class Results:
    """`rows` are flat and unrounded, with the keys `columns`. `notes` say what a reader of them should know.

    Printing it gives what the command line prints, and a notebook shows it as tables.
    """

    columns: Sequence[str]
    rows: list[dict[str, Any]]
    blocks: Sequence[Block]
    notes: Sequence[str] = ()
    format: Format = "table"
    _per_example: "Callable[[bool], pd.DataFrame] | None" = field(default=None, compare=False)

    def to_pandas(self) -> "pd.DataFrame":
        """Return the rows as a DataFrame."""
        import pandas as pd

        return pd.DataFrame(self.rows, columns=list(self.columns))

    def per_example(self, text: bool = False) -> "pd.DataFrame":
        """Return a row for each cell, metric and test example. `text` adds the question, context and gold answers."""
        if self._per_example is None:
            raise SubbenchError("These results have no scores. Those of run, eval and leaderboard do.")
        return self._per_example(text)

    def render(self, format: Format | None = None, *, width: int = 80, styled: bool = False) -> str:
        """Return the results as text. `width` and `styled` are for a table in a terminal."""
        blocks = [*self.blocks, *self.notes]
        match format or self.format:
            case "table":
                return terminal.as_terminal_text(blocks, width, styled)
            case "json":
                return json.dumps(self.rows, indent=1)
            case "csv":
                return markup.as_csv(self.columns, self.rows)
            case "markdown":
                return markup.as_markdown(blocks)
            case "latex":
                return latex.as_latex(blocks)
        raise SubbenchError(f"There is no format '{format}'. Use table, json, csv, markdown or latex.")

    def __repr__(self) -> str:
        return self.render()

    def _repr_html_(self) -> str:
        return markup.as_html([*self.blocks, *self.notes])
