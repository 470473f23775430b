"""Downloads datasets from the Hugging Face hub, and keeps a copy of each."""

from pathlib import Path

from subbench.core.atomic_files import atomic_write, cache_folder
from subbench.core.errors import SubbenchError, Unavailable, cause_of
from subbench.core.hashing import digest
from subbench.data.download import TIMEOUT


def fetch_hub_splits(repository: str, config: str | None = None, *, never_changes: bool = False) -> dict[str, Path]:
    """Return a Parquet file for each split. Keeping these copies spares later runs the import of `datasets`.

    The copies are of the hub's latest commit. Older ones serve if the hub is out of reach, or the dataset
    `never_changes`.
    """
    folder = cache_folder() / "datasets" / digest(repository, config)
    newest_copy = max(folder.glob("[0-9a-f]*"), key=lambda path: path.stat().st_mtime, default=None)
    if newest_copy and never_changes:
        return _list_splits(newest_copy)
    try:
        commit = _fetch_latest_commit(repository)
    except Unavailable:
        if newest_copy is None:
            raise
        return _list_splits(newest_copy)
    if not (folder / commit).exists():
        _download(repository, config, commit, folder / commit)
    return _list_splits(folder / commit)


def _list_splits(copy: Path) -> dict[str, Path]:
    return {file.stem: file for file in sorted(copy.glob("*.parquet"))}


def _fetch_latest_commit(repository: str) -> str:
    """With no network this fails at once, where `datasets` would keep trying."""
    from huggingface_hub import dataset_info

    try:
        return str(dataset_info(repository, timeout=TIMEOUT).sha)
    except Exception as error:
        raise _unavailable_error(repository, error) from error


def _download(repository: str, config: str | None, commit: str, copy: Path) -> None:
    import datasets
    import pyarrow.parquet as pq

    try:
        splits = datasets.load_dataset(repository, config, revision=commit)
    except ValueError as error:
        cause = " ".join(str(error).split("\n")[:2])
        raise SubbenchError(f"Can't load '{repository}': {cause} Name a config as {repository}:config=NAME.") from error
    except Exception as error:
        raise _unavailable_error(repository, error) from error
    with atomic_write(copy) as temporary:
        temporary.mkdir()
        for name, split in splits.items():
            pq.write_table(split.data.table, temporary / f"{name}.parquet")


def is_not_found(error: Exception) -> bool:
    """Tell whether the hub answered that it has no such repository, or none that we may read."""
    response = getattr(error, "response", None)
    return getattr(response, "status_code", None) in (401, 403, 404)


def _unavailable_error(repository: str, error: Exception) -> Unavailable:
    if is_not_found(error):
        return Unavailable(
            f"The Hugging Face hub has no dataset '{repository}' that you can read. Check the spelling, run "
            "`hf auth login`, or for a built-in dataset set SUBBENCH_DATA to a folder that holds it."
        )
    return Unavailable(
        f"Can't download the dataset '{repository}' from the Hugging Face hub ({cause_of(error)}). "
        "Check your network, or for a built-in dataset set SUBBENCH_DATA to a folder that holds it."
    )
