"""`subbench report`."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from subbench.core.grouping import group_items
from subbench.core.sequences import unique
from subbench.reporting.blocks import Block, Table
from subbench.reporting.results import Results
from subbench.study.settings import Stores, output_folder, view_settings_for

if TYPE_CHECKING:
    from subbench.reporting.figures.files import FigureFiles

PAGE = "index.html"


def report(*stores: Stores, **settings: Any) -> Results:
    """Write an HTML page and figures from one or more stores. The arguments are those of `subbench report`."""
    from subbench.api.context import open_stores
    from subbench.api.output_folder import write_files

    view = view_settings_for("report", settings)
    folder = output_folder(view, "report").expanduser()
    store_set = open_stores(stores)

    from subbench.api.new_axes import load_view
    from subbench.reporting.figures.files import draw_figures
    from subbench.reporting.html.page import QUOTATION_NOTICE, quotes_dataset, render_page
    from subbench.reporting.html.sections import build_sections
    from subbench.reporting.views.notes import describe_unfinished_cells, studies_of

    matrices = load_view(store_set, view)
    sections = list(build_sections(matrices))
    figures = draw_figures(sections)
    files = [(PAGE, render_page(matrices, sections, figures).encode())]
    rows = [{"file": str(folder / PAGE), "shows": "The report"}]
    for figure in figures:
        for suffix, content in figure.files.items():
            files.append((f"{figure.name}.{suffix}", content))
            rows.append({"file": str(folder / f"{figure.name}.{suffix}"), "shows": figure.shows})
    write_files(folder, files, renew=[str(Path(figure.name).parent) for figure in figures])

    notes: list[str] = []
    for study in studies_of(matrices):
        notes += [*study.record.notes, *describe_unfinished_cells(study)]
    if quotes_dataset(sections):
        notes.append(QUOTATION_NOTICE)
    blocks: list[Block] = [*_list_figures(folder, figures), f"The report is {folder / PAGE}"]
    return Results(("file", "shows"), rows, blocks, unique(notes), view.format)


def _list_figures(folder: Path, figures: Sequence["FigureFiles"]) -> Iterator[Table]:
    for subfolder, group in group_items(figures, lambda figure: (folder / figure.name).parent).items():
        lines = [[Path(figure.name).name, ", ".join(figure.files)] for figure in group]
        yield Table(f"Written to {subfolder}", ["file", "types"], [lines], text_columns=2)
