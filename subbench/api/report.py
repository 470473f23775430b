"""`subbench report`."""

from pathlib import Path
from typing import Any

from subbench.core.grouping import grouped
from subbench.reporting.blocks import Block, Table
from subbench.reporting.results import Results
from subbench.study.settings import Stores, destination, view_for

PAGE = "index.html"


def report(*stores: Stores, **settings: Any) -> Results:
    """Write an HTML page and figures from one or more stores. The arguments are those of `subbench report`."""
    from subbench.api.start import shelf_of
    from subbench.core.outputs import write_files

    view = view_for("report", settings)
    folder, shelf = destination(view, "report").expanduser(), shelf_of(stores)

    from subbench.analysis.selection import selected
    from subbench.reporting.notes import holes, studies_of
    from subbench.reporting.page import QUOTES, page, quotes
    from subbench.reporting.prints import prints
    from subbench.reporting.stories import stories

    matrices = selected(shelf, view)
    told = list(stories(matrices, shelf))
    printed = list(prints(told))
    files = [
        (PAGE, "The report", page(matrices, told, printed, shelf).encode()),
        *((f"{one.name}.{kind}", one.shows, content) for one in printed for kind, content in one.files.items()),
    ]
    write_files(
        folder, [(name, content) for name, _, content in files], [str(Path(one.name).parent) for one in printed]
    )

    tables = [
        Table(
            f"Written to {place}", ["file", "types"], [[[Path(o.name).name, ", ".join(o.files)] for o in own]], text=2
        )
        for place, own in grouped(printed, lambda one: (folder / one.name).parent).items()
    ]
    notes = dict.fromkeys(note for study in studies_of(matrices) for note in (*study.notes, *holes(study, shelf)))
    rows = [{"file": str(folder / name), "shows": shows} for name, shows, _ in files]
    blocks: list[Block] = [*tables, f"The report is {folder / PAGE}"]
    return Results(("file", "shows"), rows, blocks, [*notes, *([QUOTES] if quotes(told) else [])], view.format)
