"""`subbench report`."""

from collections import defaultdict
from pathlib import Path
from typing import Any

from subbench.reporting.blocks import Block, Table
from subbench.reporting.results import Results
from subbench.study.settings import Stores, view_for

PAGE = "index.html"


def report(*stores: Stores, **settings: Any) -> Results:
    """Write an HTML page and figures from one or more stores. The arguments are those of `subbench report`."""
    from subbench.api.start import shelf_of
    from subbench.core.outputs import write_files

    view, shelf = view_for("report", settings), shelf_of(stores)
    assert view.to

    from subbench.analysis.selection import selected
    from subbench.reporting.notes import holes, studies_of
    from subbench.reporting.page import QUOTES, page, quotes
    from subbench.reporting.prints import prints
    from subbench.reporting.stories import stories

    matrices, folder = selected(shelf, view), view.to.expanduser()
    told = list(stories(matrices, shelf))
    printed = list(prints(told))
    files = [
        (PAGE, "The report", page(matrices, told, printed, shelf).encode()),
        *((f"{one.name}.{kind}", one.shows, content) for one in printed for kind, content in one.files.items()),
    ]
    write_files(
        folder, [(name, content) for name, _, content in files], [str(Path(one.name).parent) for one in printed]
    )

    listed: dict[Path, list[list[str]]] = defaultdict(list)
    for one in printed:
        listed[(folder / one.name).parent].append([Path(one.name).name, ", ".join(one.files)])
    tables = [Table(f"Written to {place}", ["file", "types"], [names], text=2) for place, names in listed.items()]
    notes = dict.fromkeys(note for study in studies_of(matrices) for note in (*study.notes, *holes(study, shelf)))
    rows = [{"file": str(folder / name), "shows": shows} for name, shows, _ in files]
    blocks: list[Block] = [*tables, f"The report is {folder / PAGE}"]
    return Results(("file", "shows"), rows, blocks, [*notes, *[QUOTES] * quotes(told)], view.format)
