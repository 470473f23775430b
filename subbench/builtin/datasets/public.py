"""The public datasets, and which kind of dataset any other name stands for."""

import re
from dataclasses import dataclass
from os.path import expanduser
from pathlib import Path
from typing import ClassVar, Literal

from subbench.core.contracts import Dataset, Split
from subbench.core.errors import SubbenchError
from subbench.core.example import Example
from subbench.core.options import option
from subbench.data.download import Download, local_copy
from subbench.data.hub import hub_splits
from subbench.data.user_datasets import File, HubDataset, SavedFolder

_NEWSQA = "https://s3.us-east-2.amazonaws.com/mrqa/release/v2"
_FILE = re.compile(r"\.(jsonl?|csv|tsv|parquet|xlsx|txt)(\.gz)?$", re.IGNORECASE)


def _public(file: str, repository: str, split: Split, language: str = "en", config: str | None = None) -> list[Example]:
    part = "train" if split == "train" else "validation"
    return _read(
        local_copy(file, f"the hub's {repository}") or hub_splits(repository, config, settled=True)[part], language
    )


def _read(path: Path, language: str) -> list[Example]:
    from subbench.data.read import read_examples

    return read_examples(path, language)


@dataclass(frozen=True)
class Squad:
    name: str = "squad"
    version: str = "1.1"
    summary: str = "SQuAD 1.1: questions on Wikipedia paragraphs."

    def load(self, split: Split) -> list[Example]:
        file = f"squad/{'train' if split == 'train' else 'dev'}-v{self.version}.json.gz"
        return _public(file, f"rajpurkar/{self.name}", split)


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
        return _public(f"xquad/{config}.json.gz", "google/xquad", "test", self.language, config)


@dataclass(frozen=True)
class NewsQA:
    """NewsQA, as MRQA 2019 has it: questions on long news articles."""

    name: str = "newsqa"
    files: ClassVar = {
        split: Download(f"newsqa/{folder}/NewsQA.jsonl.gz", f"{_NEWSQA}/{folder}/NewsQA.jsonl.gz", md5)
        for split, folder, md5 in (
            ("train", "train", "182f4e977b849cb1dbfb796030b91444"),
            ("test", "dev", "5c188c92a84ddffe2ab590ac7598bde2"),
        )
    }

    def load(self, split: Split) -> list[Example]:
        return _read(self.files[split].path(), "en")


def file_or_hub(name: str) -> Dataset | None:
    path = Path(expanduser(name))  # noqa: PTH111 (pathlib raises for "~name")
    if path.is_file():
        return File(path.name, path=path.resolve())
    if (path / "state.json").is_file() or (path / "dataset_dict.json").is_file():
        return SavedFolder(path.resolve().name, path=path.resolve())
    if path.is_dir():
        raise SubbenchError(f"The dataset '{name}' is no folder of save_to_disk. Give its files as --train and --test.")
    if _FILE.search(name) or name.startswith((".", "/", "~")) or name.count("/") > 1:
        raise SubbenchError(f"There is no file {name}. Check the path.")
    return HubDataset(name) if "/" in name else None


DATASETS = (Squad(), Squad("squad_v2", "2.0", "SQuAD 2.0: adds unanswerable questions."), NewsQA(), Xquad())
