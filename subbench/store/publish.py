"""Copies stores without the text of their datasets and predictions, and without what is private."""

from pathlib import Path
from typing import Any

from subbench.core.errors import SubbenchError
from subbench.core.sequences import unique
from subbench.store.censor import Censor
from subbench.store.file_formats import write_json, write_table
from subbench.store.store import Store, TableKind
from subbench.store.store_set import StoreSet

# Only what is named here is copied, so a file that a later format adds stays private until it is listed.
_PUBLIC_TABLES = {
    "tests": ("facts.parquet", "groups/*.parquet"),
    "cells": ("facts.parquet", "scores/*.parquet"),
}


def publish_stores(stores: StoreSet, target: Store) -> None:
    """Bring `target` up to date. Studies come last, so a copy that was cut short names nothing that it lacks."""
    if target.exists and not target.published:
        raise SubbenchError(f"{target.folder} is a store that holds text. Give a new folder as --to.")
    target.create(published=True)
    censor = Censor.for_studies(stores.records)

    for store, test in unique((store, record.test) for record, store in stores.studies):
        _write_entry(target, target.path("tests", test), _read_public_tables(store, "tests", test))

    store_by_partition = {key: store for record, store in stores.studies for key in record.partitions}
    partitions = {key: store.read_partition(key) for key, store in store_by_partition.items()}
    for partition in partitions.values():
        target.add_partition(censor.clean_partition(partition))
    for store in stores.stores:
        for fingerprint, partition in store.read_fits().items():
            target.add_fit(fingerprint, censor.clean_partition(partition))

    for key, store in stores.finished_cells().items():
        _copy_cell(store, target, key, censor)
    for record in stores.records:
        target.add_study(censor.clean_study(record, partitions), record.key)


def _copy_cell(source: Store, target: Store, key: str, censor: Censor) -> None:
    details = source.read_details(key)
    files = _read_public_tables(source, "cells", key)
    files[Path("cell.json")] = censor.clean_json(details)
    # Two machines' predictions for one cell can differ, and their scores must not be mixed.
    is_another_run = target.has_cell(key) and target.read_details(key).get("seconds") != details.get("seconds")
    if not is_another_run:
        _write_entry(target, target.path("cells", key), files)


def _read_public_tables(store: Store, kind: TableKind, key: str) -> dict[Path, Any]:
    """Read each file, instead of copying its bytes, so that a damaged one stays out of the copy."""
    folder = store.path(kind, key)
    files = [file for pattern in _PUBLIC_TABLES[kind] for file in folder.glob(pattern)]
    return {file.relative_to(folder): _read_file(store, file) for file in files}


def _write_entry(target: Store, folder: Path, files: dict[Path, Any]) -> None:
    """Write a new entry all at once. In an entry that exists, replace the files that have changed."""
    if not folder.exists():
        with target.writing(folder) as temporary:
            temporary.mkdir()
            for name, content in files.items():
                _write_file(temporary / name, content)
        return
    for name, content in files.items():
        path = folder / name
        if not path.exists() or _read_file(target, path) != content:
            with target.writing(path) as temporary:
                _write_file(temporary, content)


def _read_file(store: Store, path: Path) -> Any:
    with store.reading(path):
        return store.read_json(path) if path.suffix == ".json" else store.read_table(path)


def _write_file(path: Path, content: Any) -> None:
    if isinstance(content, dict):
        write_json(path, content)
    else:
        write_table(path, content)
