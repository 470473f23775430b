"""Datasets on the Hugging Face hub."""

from pathlib import Path

from subbench.core.atomic_files import atomic_write, cache_folder
from subbench.core.errors import SubbenchError, Unavailable, cause_of
from subbench.core.hashing import digest
from subbench.data.download import TIMEOUT


def hub_splits(repository: str, config: str | None = None, *, settled: bool = False) -> dict[str, Path]:
    """Our copy of each split, which spares later runs the import of `datasets`.

    The hub is asked for its latest commit, unless it is out of reach or the dataset is `settled` for good.
    """
    copies = cache_folder() / "datasets" / digest(repository, config)
    copy = max(copies.glob("[0-9a-f]*"), key=lambda path: path.stat().st_mtime, default=None)
    if copy is None or not settled:
        from huggingface_hub import dataset_info

        try:
            # This fails at once with no network, where `datasets` would keep trying.
            commit = str(dataset_info(repository, timeout=TIMEOUT).sha)
        except Exception as error:
            if copy is None:
                raise _unavailable(repository, error) from error
        else:
            if not (copy := copies / commit).exists():
                _download(repository, config, commit, copy)
    return {file.stem: file for file in sorted(copy.glob("*.parquet"))}


def _download(repository: str, config: str | None, commit: str, copy: Path) -> None:
    import datasets
    import pyarrow.parquet as pq

    try:
        splits = datasets.load_dataset(repository, config, revision=commit)
    except ValueError as error:
        said = " ".join(str(error).split("\n")[:2])
        raise SubbenchError(f"Can't load '{repository}': {said} Name a config as {repository}:config=NAME.") from error
    except Exception as error:
        raise _unavailable(repository, error) from error
    with atomic_write(copy) as draft:
        draft.mkdir()
        for name, split in splits.items():
            pq.write_table(split.data.table, draft / f"{name}.parquet")


def is_not_found(error: Exception) -> bool:
    """Whether the hub answered that it has no such repository, or none that we may read."""
    return getattr(getattr(error, "response", None), "status_code", None) in (401, 403, 404)


def _unavailable(repository: str, error: Exception) -> Unavailable:
    if is_not_found(error):
        return Unavailable(
            f"The Hugging Face hub has no dataset '{repository}' that you can read. Check the spelling, run "
            "`hf auth login`, or for a built-in dataset set SUBBENCH_DATA to a folder that holds it."
        )
    return Unavailable(
        f"Can't download the dataset '{repository}' from the Hugging Face hub ({cause_of(error)}). "
        "Check your network, or for a built-in dataset set SUBBENCH_DATA to a folder that holds it."
    )
