"""Defines the public datasets, and says which kind of dataset any other name stands for."""

import re
from dataclasses import dataclass
from os.path import expanduser
from pathlib import Path
from typing import ClassVar, Literal

from subbench.core.contracts import Dataset, Split
from subbench.core.errors import SubbenchError
from subbench.core.example import Example
from subbench.core.options import option
from subbench.data.download import Download, find_local_copy
from subbench.data.hub import fetch_hub_splits
from subbench.data.user_datasets import File, HubDataset, SavedFolder

_NEWSQA = "https://s3.us-east-2.amazonaws.com/mrqa/release/v2"
_DATA_FILE_SUFFIX = re.compile(r"\.(jsonl?|csv|tsv|parquet|xlsx|txt)(\.gz)?$", re.IGNORECASE)


def _locate_split(local_file: str, repository: str, split: Split, config: str | None = None) -> Path:
    """Return a split's file in `SUBBENCH_DATA`, or if that is unset, a copy from the hub."""
    local_path = find_local_copy(local_file, f"the hub's {repository}")
    if local_path:
        return local_path
    hub_split = "train" if split == "train" else "validation"
    return fetch_hub_splits(repository, config, never_changes=True)[hub_split]


def _read(path: Path, language: str) -> list[Example]:
    from subbench.data.read import read_examples

    return read_examples(path, language)


@dataclass(frozen=True)
class Squad:
    name: str = "squad"
    version: str = "1.1"
    summary: str = "SQuAD 1.1: questions on Wikipedia paragraphs."

    def load(self, split: Split) -> list[Example]:
        file_name = "train" if split == "train" else "dev"
        path = _locate_split(f"squad/{file_name}-v{self.version}.json.gz", f"rajpurkar/{self.name}", split)
        return _read(path, "en")


@dataclass(frozen=True)
class Xquad:
    """XQuAD: 1,190 of SQuAD's dev questions in 12 languages. For tests only."""

    name: str = "xquad"
    language: Literal["ar", "de", "el", "en", "es", "hi", "ro", "ru", "th", "tr", "vi", "zh"] = option(
        "en", "The language's code."
    )
    splits: ClassVar = ("test",)

    def load(self, split: Split) -> list[Example]:
        config = f"xquad.{self.language}"
        path = _locate_split(f"xquad/{config}.json.gz", "google/xquad", "test", config)
        return _read(path, self.language)


@dataclass(frozen=True)
class NewsQA:
    """NewsQA, as MRQA 2019 has it: questions on long news articles."""

    name: str = "newsqa"
    files: ClassVar = {
        "train": Download(
            "newsqa/train/NewsQA.jsonl.gz", f"{_NEWSQA}/train/NewsQA.jsonl.gz", "182f4e977b849cb1dbfb796030b91444"
        ),
        "test": Download(
            "newsqa/dev/NewsQA.jsonl.gz", f"{_NEWSQA}/dev/NewsQA.jsonl.gz", "5c188c92a84ddffe2ab590ac7598bde2"
        ),
    }

    def load(self, split: Split) -> list[Example]:
        return _read(self.files[split].path(), "en")


def resolve_user_dataset(name: str) -> Dataset | None:
    """Return the file, saved folder or hub dataset that a name stands for, or None if it looks like none of them."""
    path = Path(expanduser(name))  # noqa: PTH111 (pathlib raises for "~name")
    if path.is_file():
        return File(path.name, path=path.resolve())
    if (path / "state.json").is_file() or (path / "dataset_dict.json").is_file():
        return SavedFolder(path.resolve().name, path=path.resolve())
    if path.is_dir():
        raise SubbenchError(f"The dataset '{name}' is no folder of save_to_disk. Give its files as --train and --test.")
    looks_like_a_path = _DATA_FILE_SUFFIX.search(name) or name.startswith((".", "/", "~")) or name.count("/") > 1
    if looks_like_a_path:
        raise SubbenchError(f"There is no file {name}. Check the path.")
    return HubDataset(name) if "/" in name else None


DATASETS = (Squad(), Squad("squad_v2", "2.0", "SQuAD 2.0: adds unanswerable questions."), NewsQA(), Xquad())
