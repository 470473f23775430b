"""The public datasets, hub datasets and users' files."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from os.path import expanduser
from pathlib import Path
from typing import Any, ClassVar, Literal

from subbench.core.contracts import Dataset, Split
from subbench.core.errors import SubbenchError
from subbench.core.example import Example
from subbench.core.options import option
from subbench.data.checks import check_language
from subbench.data.download import Download, local_copy
from subbench.data.hub import hub_splits, read_hub
from subbench.data.mrqa import read_mrqa
from subbench.data.squad import read_squad

_NEWSQA = "https://s3.us-east-2.amazonaws.com/mrqa/release/v2"
_TWO_LETTERS = {"eng": "en", "deu": "de", "spa": "es", "vie": "vi", "ara": "ar", "zho": "zh", "jpn": "ja", "tha": "th"}
_FILE = re.compile(r"\.(jsonl?|csv|tsv|parquet|xlsx|txt)(\.gz)?$", re.IGNORECASE)


def _public(file: str, repository: str, split: Split, language: str = "en", config: str | None = None) -> list[Example]:
    if path := local_copy(file, f"the hub's {repository}"):
        return read_squad(path, language)
    splits = hub_splits(repository, config, settled=True)
    return read_hub(splits, ["train" if split == "train" else "validation"], repository, language)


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
        return read_mrqa(self.files[split].path(), "en")


def _language(code: Any) -> str:
    """'zh-CN' and 'ZH' are 'zh'."""
    if not (found := re.fullmatch(r"([a-z]{2,3})([-_]\w+)*", str(code).lower())):
        raise ValueError("give a code such as en, de or zh")
    return _TWO_LETTERS.get(found[1], found[1])


@dataclass(frozen=True)
class _OwnData:
    name: str
    language: str = option("", "The code of its language, for counting and scoring.", parse=_language)


@dataclass(frozen=True)
class File(_OwnData):
    """All its examples are one split, so a test split is held out unless another is given."""

    path: Path = field(kw_only=True)
    splits: ClassVar = ("train",)

    def load(self, split: Split) -> list[Example]:
        read = read_mrqa if self.path.name.lower().removesuffix(".gz").endswith(".jsonl") else read_squad
        return check_language(read(self.path, self.language), self.language, self.name)


@dataclass(frozen=True)
class HubDataset(_OwnData):
    config: str | None = option(None, "Its configuration, if it has several.")
    train_split: str = option("train", "The split to train on.")
    test_split: str | None = option(None, "The split to test on.", shown="validation, or else test")

    @cached_property
    def splits(self) -> list[Split]:
        names = hub_splits(self.name, self.config).keys()
        found: list[Split] = ["train"] if self.train_split in names or self.train_split != "train" else []
        return [*found, "test"] if self.test_split or names & {"validation", "test"} or not found else found

    def load(self, split: Split) -> list[Example]:
        tests = [self.test_split] if self.test_split else ["validation", "test"]
        wanted = [self.train_split] if split == "train" else tests
        # `splits` has asked for the latest commit, so both splits come from that one.
        examples = read_hub(hub_splits(self.name, self.config, settled=True), wanted, self.name, self.language)
        return check_language(examples, self.language, self.name)


def file_or_hub(name: str) -> Dataset | None:
    path = Path(expanduser(name))  # noqa: PTH111 (pathlib raises for "~name")
    if path.is_file():
        return File(path.name, path=path.resolve())
    if path.is_dir():
        raise SubbenchError(f"The dataset '{name}' is a folder. Give the files in it as --train and --test.")
    if _FILE.search(name) or name.startswith((".", "/", "~")) or name.count("/") > 1:
        raise SubbenchError(f"There is no file {name}. Check the path.")
    return HubDataset(name) if "/" in name else None


DATASETS = (Squad(), Squad("squad_v2", "2.0", "SQuAD 2.0: adds unanswerable questions."), NewsQA(), Xquad())
