"""`subbench store list` and `subbench store remove`."""

import sys
from os import PathLike
from typing import Any

from subbench.core.errors import SubbenchError
from subbench.reporting.results import Results
from subbench.reporting.stderr import Terminal
from subbench.study.settings import view_settings_for


def list_store(store: str | PathLike[str] | None = None, **settings: Any) -> Results:
    """Show each study of a store, with its date, its cells and its use of the disk."""
    from subbench.api.context import open_stores
    from subbench.reporting.views.stores import store_list_results
    from subbench.store.disk_use import count_bytes
    from subbench.store.inventory import take_inventory

    view = view_settings_for("store list", settings)
    opened = open_stores([] if store is None else [store]).stores[0]
    with opened.reading(opened.folder):
        inventory = take_inventory(opened)
        total_bytes = count_bytes(opened.folder.resolve())
    return store_list_results(str(opened.folder), inventory, total_bytes, view.format)


def remove_from_store(store: str | PathLike[str] | None = None, **settings: Any) -> Results:
    """Remove studies, or some of their models or axes, and the cells that no other study uses.

    The arguments are those of `subbench store remove`. It asks first, so outside a terminal it needs `yes=True`.
    """
    from subbench.api.context import open_stores
    from subbench.reporting.views.stores import removal_results
    from subbench.store.remove import Selection, plan_removal, remove

    view = view_settings_for("store remove", settings)
    if not (view.study or view.dataset or view.model or view.axis):
        raise SubbenchError("Say what to remove: give --model, --axis, --dataset or --study. `store list` shows them.")
    selection = Selection(view.study, view.dataset, view.model, view.axis)
    opened = open_stores([] if store is None else [store]).stores[0]
    with opened.reading(opened.folder):
        removal = plan_removal(opened, selection)
    preview = removal_results(str(opened.folder), removal, is_done=False, format=view.format)
    if view.dry_run:
        return preview
    if not view.yes:
        _ask(preview)
    return removal_results(str(opened.folder), remove(opened, selection, removal), is_done=True, format=view.format)


def _ask(preview: Results) -> None:
    """Show what would go, and raise `SubbenchError` unless the user agrees."""
    terminal = Terminal()
    terminal.show(preview.blocks)
    if sys.stdin is None or not sys.stdin.isatty():
        raise SubbenchError("Nothing was removed, since there is no terminal to ask on. To go ahead, give --yes.")
    terminal.console.print("Remove this for good? [y/N] ", end="")
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        raise SubbenchError("Nothing was removed.")
