"""`subbench publish`."""

from typing import Any

from subbench.core.errors import SubbenchError
from subbench.core.wording import plural
from subbench.reporting.results import Results
from subbench.study.settings import Stores, output_folder, view_settings_for


def publish(*stores: Stores, **settings: Any) -> Results:
    """Copy stores without the text of their datasets and predictions. The arguments are those of `subbench publish`."""
    from subbench.api.context import open_stores
    from subbench.store import publish as publishing
    from subbench.store.store import Store

    view = view_settings_for("publish", settings)
    to, shelf = output_folder(view, "published"), open_stores(stores)
    cells = {cell.key for study, _ in shelf.sources for cell in study.cells if shelf.holder(cell.key)}
    if not cells:
        raise SubbenchError("There is no finished cell to publish. Use `subbench run` or `subbench eval` first.")
    target = Store(to, "--to")
    for store in shelf.stores:
        if target.folder.resolve().is_relative_to(store.folder.resolve()) and not store.published:
            raise SubbenchError(f"{to} lies in the store {store.folder}, which holds text. Give another --to.")
    publishing.publish(shelf, target)
    size = sum(file.stat().st_size for file in target.folder.rglob("*") if file.is_file())
    said = (
        f"Published {plural(len(cells), 'cell')} in {to}, which takes {size / 1e6:,.2f} MB. It holds scores, "
        "lengths, positions, settings, and the names of datasets, models and subdomains, but no passage, question, "
        "answer or prediction, no folder of a path, and no private option of a plugin."
    )
    row = {"store": str(to), "cells": len(cells), "bytes": size}
    return Results(tuple(row), [row], [said], format=view.format)
