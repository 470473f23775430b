"""Copies stores without the text of their datasets and predictions."""

from pathlib import Path

from subbench.core.errors import SubbenchError
from subbench.study.formats import write_json, write_table
from subbench.study.shelf import Shelf
from subbench.study.store import Store

# Only what is named here is copied, so a file that a later format adds stays private until it is listed.
_PUBLIC = {
    "tests": ("facts.parquet", "groups/*.parquet"),
    "partitions": ("rules.json", "train.parquet", "test.parquet"),
    "cells": ("cell.json", "facts.parquet", "scores/*.parquet"),
}


def publish(shelf: Shelf, target: Store) -> None:
    """Adds to `target` what it lacks. Studies come last, so a copy that was cut short names nothing that it lacks."""
    if target.exists and not target.published:
        raise SubbenchError(f"{target.folder} is a store that holds text. Give a new folder as --to.")
    target.create(published=True)
    entries: dict[tuple[str, str], Store] = {}
    for study, store in shelf.sources:
        for entry in ("tests", study.test), *(("partitions", axis.partition) for axis in study.axes):
            _copy(store, target, *entry)
        entries |= {("cells", cell.key): holder for cell in study.cells if (holder := shelf.holder(cell.key))}
    for store in shelf.stores:
        for fingerprint, partition in store.fits().items():
            target.add_fit(fingerprint, partition)
    for entry, store in entries.items():
        _copy(store, target, *entry)
    for study, _ in shelf.sources:
        target.add_study(study)


def _copy(source: Store, target: Store, kind: str, key: str) -> None:
    old, new = source.path(kind, key), target.path(kind, key)
    names = [file.relative_to(old) for pattern in _PUBLIC[kind] for file in old.glob(pattern)]
    if not new.exists():
        with target.writing(new) as draft:
            draft.mkdir()
            for name in names:
                _rewrite(source, old / name, draft / name)
    # Two machines' predictions for one cell can differ, and their scores must not be mixed.
    elif kind != "cells" or source.details(key) == target.details(key):
        for name in (name for name in names if not (new / name).exists()):
            with target.writing(new / name) as draft:
                _rewrite(source, old / name, draft)


def _rewrite(source: Store, old: Path, new: Path) -> None:
    """Reading each file keeps a damaged one out of the copy."""
    with source.reading(old):
        content = source.json(old) if old.suffix == ".json" else source.table(old)
    (write_json if old.suffix == ".json" else write_table)(new, content)
