"""Makes a dataset of a user's own data: a file, a `save_to_disk` folder, a hub id, or records in Python."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from os import PathLike, fspath
from pathlib import Path
from typing import Any, ClassVar

from subbench.core.contracts import Split
from subbench.core.errors import SubbenchError, cause_of
from subbench.core.example import Example
from subbench.core.options import option
from subbench.data import size_limits
from subbench.data.formats import arrow
from subbench.data.formats.opening import Record
from subbench.data.hub import fetch_hub_splits
from subbench.data.language_check import check_language
from subbench.data.source_options import parse_columns, parse_encoding, parse_language

_USUAL_TEST_SPLITS = ("validation", "test")


@dataclass(frozen=True)
class UserDataset:
    """What all kinds of users' own data share. The flags of the same names set the options that its spec leaves out."""

    name: str
    language: str = option(
        "", "The language of your own data, as a code such as de.", shown="English", parse=parse_language
    )
    columns: str | None = option(
        None,
        "Your own data's names for its columns: question=Q,context=Text.",
        parse=parse_columns,
        affects_results=False,
    )
    encoding: str | None = option(
        None, "The encoding of your own text files.", shown="utf-8", parse=parse_encoding, affects_results=False
    )

    def load(self, split: Split) -> list[Example]:
        examples = self.read(split)
        check_language(examples, self.language, self.name)
        return examples

    def read(self, split: Split) -> list[Example]:
        """Return a split's examples, whose language is not yet checked."""
        raise NotImplementedError


@dataclass(frozen=True)
class File(UserDataset):
    """A file's examples are all one split, so a test split is held out unless another is given."""

    path: Path = field(kw_only=True)
    sheet: str | None = option(None, "The sheet of a workbook, if several hold data.")
    splits: ClassVar = ("train",)

    def read(self, split: Split) -> list[Example]:
        from subbench.data.read import read_examples

        return read_examples(self.path, self.language, self.columns, self.encoding, self.sheet)


@dataclass(frozen=True)
class _WithSplits(UserDataset):
    """Data that has named splits. If it has only a training split, it is used as a file is."""

    train_split: str = option("train", "The split to train on.")
    test_split: str | None = option(None, "The split to test on.", shown="validation, or else test")

    @property
    def splits(self) -> list[Split]:
        names = self._stored_splits.keys()
        has_train = self.train_split in names or self.train_split != "train"
        has_test = self.test_split or not names.isdisjoint(_USUAL_TEST_SPLITS)
        if not has_train:
            return ["test"]
        return ["train", "test"] if has_test else ["train"]

    def read(self, split: Split) -> list[Example]:
        from subbench.data.read import make_examples, with_unit

        records = self._read_records(self._stored_splits[self._choose_stored_split(split)])
        return make_examples(with_unit("row", records), self.name, self.language, self.columns)

    def _choose_stored_split(self, split: Split) -> str:
        has_only_train = "test" not in self.splits and len(self._stored_splits) == 1
        if split == "train" or has_only_train:
            candidates = [self.train_split]
        else:
            candidates = [self.test_split] if self.test_split else list(_USUAL_TEST_SPLITS)
        for name in candidates:
            if name in self._stored_splits:
                return name
        raise SubbenchError(
            f"The dataset '{self.name}' has no split '{candidates[0]}'. It has: {', '.join(self._stored_splits)}. "
            f"Name one as NAME:{split}_split=SPLIT."
        )

    @cached_property
    def _stored_splits(self) -> Mapping[str, Any]:
        return self._open_splits()

    def _open_splits(self) -> Mapping[str, Any]:
        """Return each split by its name, in a form that `_read_records` takes."""
        raise NotImplementedError

    def _read_records(self, stored_split: Any) -> Iterator[Record]:
        if _is_instance(stored_split, "datasets", "Dataset"):
            return arrow.read_dataset_records(stored_split)
        if _is_instance(stored_split, "pandas", "DataFrame"):
            return arrow.read_frame_records(stored_split)
        return enumerate(map(arrow.to_builtin, stored_split), 1)


@dataclass(frozen=True)
class HubDataset(_WithSplits):
    """A dataset on the Hugging Face hub, whose name is its id there."""

    config: str | None = option(None, "Its configuration, if it has several.")

    def _open_splits(self) -> Mapping[str, Any]:
        return fetch_hub_splits(self.name, self.config)

    def _read_records(self, stored_split: Any) -> Iterator[Record]:
        return arrow.read_parquet_records(stored_split)


@dataclass(frozen=True)
class SavedFolder(_WithSplits):
    """A folder that `save_to_disk` of the `datasets` library wrote."""

    path: Path = field(kw_only=True)

    def _open_splits(self) -> Mapping[str, Any]:
        import datasets

        for file in self.path.rglob("*.arrow"):
            size_limits.check_size(file, file.stat().st_size)
        try:
            saved = datasets.load_from_disk(str(self.path))
        except Exception as error:
            raise SubbenchError(
                f"Can't read {self.path} ({cause_of(error)}). Save it again with save_to_disk."
            ) from error
        return saved if isinstance(saved, Mapping) else {"train": saved}


@dataclass(frozen=True, eq=False)
class _ByIdentity:
    """Wraps a value so that it is compared by identity, since comparing DataFrames gives no True or False."""

    value: Any


@dataclass(frozen=True)
class InMemory(_WithSplits):
    """A DataFrame, a `datasets.Dataset` or a list of records, or a mapping from the names of splits to those."""

    data: _ByIdentity = field(kw_only=True, repr=False)

    def _open_splits(self) -> Mapping[str, Any]:
        return _as_splits(self.data.value)


def as_dataset(value: Any) -> Any:
    """Parse a dataset option: a path becomes a spec, and records a dataset. Anything else is left for the registry."""
    if isinstance(value, PathLike):
        return fspath(value)
    splits = _as_splits(value)
    if splits and all(map(_holds_records, splits.values())):
        return InMemory(type(value).__name__, data=_ByIdentity(value))
    return value


def _as_splits(value: Any) -> Mapping[str, Any]:
    return value if isinstance(value, Mapping) else {"train": value}


def _holds_records(value: Any) -> bool:
    if _is_instance(value, "pandas", "DataFrame") or _is_instance(value, "datasets", "Dataset"):
        return True
    if isinstance(value, str) or not isinstance(value, Sequence):
        return False
    return not value or not isinstance(value[0], str)


def _is_instance(value: Any, library: str, class_name: str) -> bool:
    """Do as `isinstance` does, without the slow import of a library. Until it is imported, it has no instances."""
    return isinstance(value, getattr(sys.modules.get(library), class_name, ()))
