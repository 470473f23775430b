"""Copies stores without the text of their datasets and predictions, and without what is private."""

from pathlib import Path
from typing import Any

from subbench.core.errors import SubbenchError
from subbench.store.censor import Censor
from subbench.store.file_formats import write_json, write_table
from subbench.store.store import Store
from subbench.store.store_set import StoreSet

# Only what is named here is copied, so a file that a later format adds stays private until it is listed.
_PUBLIC = {
    "tests": ("facts.parquet", "groups/*.parquet"),
    "cells": ("cell.json", "facts.parquet", "scores/*.parquet"),
}


def publish(shelf: StoreSet, target: Store) -> None:
    """Brings `target` up to date. Studies come last, so a copy that was cut short names nothing that it lacks."""
    if target.exists and not target.published:
        raise SubbenchError(f"{target.folder} is a store that holds text. Give a new folder as --to.")
    target.create(published=True)
    censor = Censor.of(study for study, _ in shelf.sources)
    for store, test in dict.fromkeys((store, study.test) for study, store in shelf.sources):
        _copy(store, target, "tests", test, censor)
    holders = {axis.partition: store for study, store in shelf.sources for axis in study.axes}
    partitions = {key: store.partition(key) for key, store in holders.items()}
    for partition in partitions.values():
        target.add_partition(censor.partition(partition))
    for store in shelf.stores:
        for fingerprint, partition in store.fits().items():
            target.add_fit(fingerprint, censor.partition(partition))
    for key in dict.fromkeys(cell.key for study, _ in shelf.sources for cell in study.cells):
        if holder := shelf.holder(key):
            _copy(holder, target, "cells", key, censor)
    for study, _ in shelf.sources:
        target.add_study(censor.study(study, partitions), study.key)


def _copy(source: Store, target: Store, kind: str, key: str, censor: Censor) -> None:
    old, new = source.path(kind, key), target.path(kind, key)
    names = [file.relative_to(old) for pattern in _PUBLIC[kind] for file in old.glob(pattern)]
    # Reading each file keeps a damaged one out of the copy.
    contents = {name: _read(source, old / name) for name in names}
    if kind == "cells":
        contents[Path("cell.json")] = censor.json(source.details(key))
    if not new.exists():
        with target.writing(new) as draft:
            draft.mkdir()
            for name, content in contents.items():
                _write(draft / name, content)
    # Two machines' predictions for one cell can differ, and their scores must not be mixed.
    elif kind != "cells" or source.details(key).get("seconds") == target.details(key).get("seconds"):
        for name, content in contents.items():
            if not (new / name).exists() or _read(target, new / name) != content:
                with target.writing(new / name) as draft:
                    _write(draft, content)


def _read(store: Store, path: Path) -> Any:
    with store.reading(path):
        return store.json(path) if path.suffix == ".json" else store.table(path)


def _write(path: Path, content: Any) -> None:
    if isinstance(content, dict):
        write_json(path, content)
    else:
        write_table(path, content)
