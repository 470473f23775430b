"""`subbench report`."""

from pathlib import Path
from typing import Any

from subbench.core.grouping import group_items
from subbench.reporting.blocks import Block, Table
from subbench.reporting.results import Results
from subbench.study.settings import Stores, output_folder, view_settings_for

PAGE = "index.html"


def report(*stores: Stores, **settings: Any) -> Results:
    """Write an HTML page and figures from one or more stores. The arguments are those of `subbench report`."""
    from subbench.api.context import open_stores
    from subbench.api.output_folder import write_files

    view = view_settings_for("report", settings)
    folder, shelf = output_folder(view, "report").expanduser(), open_stores(stores)

    from subbench.analysis.load import load_matrices
    from subbench.reporting.figures.files import figure_files
    from subbench.reporting.html.page import QUOTATION_NOTICE, quotes_dataset, render_page
    from subbench.reporting.html.sections import build_sections
    from subbench.reporting.views.notes import studies_of, unfinished_notes

    matrices = load_matrices(shelf, view)
    told = list(build_sections(matrices, shelf))
    printed = list(figure_files(told))
    files = [
        (PAGE, "The report", render_page(matrices, told, printed, shelf).encode()),
        *((f"{one.name}.{kind}", one.shows, content) for one in printed for kind, content in one.files.items()),
    ]
    write_files(
        folder, [(name, content) for name, _, content in files], [str(Path(one.name).parent) for one in printed]
    )

    tables = [
        Table(
            f"Written to {place}", ["file", "types"], [[[Path(o.name).name, ", ".join(o.files)] for o in own]], text=2
        )
        for place, own in group_items(printed, lambda one: (folder / one.name).parent).items()
    ]
    notes = dict.fromkeys(
        note for study in studies_of(matrices) for note in (*study.notes, *unfinished_notes(study, shelf))
    )
    rows = [{"file": str(folder / name), "shows": shows} for name, shows, _ in files]
    blocks: list[Block] = [*tables, f"The report is {folder / PAGE}"]
    return Results(
        ("file", "shows"), rows, blocks, [*notes, *([QUOTATION_NOTICE] if quotes_dataset(told) else [])], view.format
    )
