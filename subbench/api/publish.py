"""`subbench publish`."""

from typing import Any

from subbench.core.errors import SubbenchError
from subbench.core.wording import plural
from subbench.reporting.results import Results
from subbench.study.settings import Stores, output_folder, view_settings_for


def publish(*stores: Stores, **settings: Any) -> Results:
    """Copy stores without the text of their datasets and predictions. The arguments are those of `subbench publish`."""
    from subbench.api.context import open_stores
    from subbench.store.publish import publish_stores
    from subbench.store.store import Store

    view = view_settings_for("publish", settings)
    folder = output_folder(view, "published")
    store_set = open_stores(stores)
    cell_count = len(store_set.finished_cells())
    if not cell_count:
        raise SubbenchError("There is no finished cell to publish. Use `subbench run` or `subbench eval` first.")
    target = Store(folder, "--to")
    for store in store_set.stores:
        if target.folder.resolve().is_relative_to(store.folder.resolve()) and not store.published:
            raise SubbenchError(f"{folder} lies in the store {store.folder}, which holds text. Give another --to.")
    publish_stores(store_set, target)
    size = sum(file.stat().st_size for file in target.folder.rglob("*") if file.is_file())
    summary = (
        f"Published {plural(cell_count, 'cell')} in {folder}, which takes {size / 1e6:,.2f} MB. It holds scores, "
        "lengths, positions, settings, and the names of datasets, models and subdomains, but no passage, question, "
        "answer or prediction, no folder of a path, and no private option of a plugin."
    )
    row = {"store": str(folder), "cells": cell_count, "bytes": size}
    return Results(tuple(row), [row], [summary], format=view.format)
