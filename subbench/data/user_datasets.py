"""Users' own data as datasets: a file, a `save_to_disk` folder, a hub id, or records in Python."""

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
from subbench.data.hub import hub_splits
from subbench.data.language import check_language
from subbench.data.source_options import column_map, encoding_name, language_code


@dataclass(frozen=True)
class UserDataset:
    """The flags of the same names set these options, unless its spec has."""

    name: str
    language: str = option(
        "", "The language of your own data, as a code such as de.", shown="English", parse=language_code
    )
    columns: str | None = option(
        None, "Your own data's names for its columns: question=Q,context=Text.", parse=column_map, affects_results=False
    )
    encoding: str | None = option(
        None, "The encoding of your own text files.", shown="utf-8", parse=encoding_name, affects_results=False
    )

    def load(self, split: Split) -> list[Example]:
        examples = self.read(split)
        check_language(examples, self.language, self.name)
        return examples

    def read(self, split: Split) -> list[Example]:
        raise NotImplementedError

    def _examples(self, records: Iterator[Record]) -> list[Example]:
        from subbench.data.read import examples_of, with_unit

        return examples_of(with_unit("row", records), self.name, self.language, self.columns)


@dataclass(frozen=True)
class File(UserDataset):
    """All its examples are one split, so a test split is held out unless another is given."""

    path: Path = field(kw_only=True)
    sheet: str | None = option(None, "The sheet of a workbook, if several hold data.")
    splits: ClassVar = ("train",)

    def read(self, split: Split) -> list[Example]:
        from subbench.data.read import read_examples

        return read_examples(self.path, self.language, self.columns, self.encoding, self.sheet)


@dataclass(frozen=True)
class _WithSplits(UserDataset):
    """If it has just one split that is no test, it is used as a file is."""

    train_split: str = option("train", "The split to train on.")
    test_split: str | None = option(None, "The split to test on.", shown="validation, or else test")

    def parts(self) -> Mapping[str, Any]:
        raise NotImplementedError

    def records(self, part: Any) -> Iterator[Record]:
        if hasattr(part, "with_format"):
            return arrow.dataset_records(part)
        return arrow.frame_records(part) if hasattr(part, "to_dict") else enumerate(map(arrow.to_builtin, part), 1)

    @cached_property
    def _parts(self) -> Mapping[str, Any]:
        return self.parts()

    @property
    def splits(self) -> list[Split]:
        names = self._parts.keys()
        found: list[Split] = ["train"] if self.train_split in names or self.train_split != "train" else []
        return [*found, "test"] if self.test_split or names & {"validation", "test"} or not found else found

    def read(self, split: Split) -> list[Example]:
        tests = [self.test_split] if self.test_split else ["validation", "test"]
        wanted = tests if split == "test" and ("test" in self.splits or len(self._parts) > 1) else [self.train_split]
        name = next((name for name in wanted if name in self._parts), None)
        if name is None:
            raise SubbenchError(
                f"The dataset '{self.name}' has no split '{wanted[0]}'. It has: {', '.join(self._parts)}. "
                f"Name one as NAME:{split}_split=SPLIT."
            )
        return self._examples(self.records(self._parts[name]))


@dataclass(frozen=True)
class HubDataset(_WithSplits):
    config: str | None = option(None, "Its configuration, if it has several.")

    def parts(self) -> Mapping[str, Any]:
        return hub_splits(self.name, self.config)

    def records(self, part: Any) -> Iterator[Record]:
        return arrow.parquet_records(part)


@dataclass(frozen=True)
class SavedFolder(_WithSplits):
    path: Path = field(kw_only=True)

    def parts(self) -> Mapping[str, Any]:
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


class _Held:
    """Compared by identity, which a DataFrame is not."""

    def __init__(self, value: Any) -> None:
        self.value = value


@dataclass(frozen=True)
class InMemory(_WithSplits):
    held: _Held = field(kw_only=True, repr=False)

    def parts(self) -> Mapping[str, Any]:
        return self.held.value if isinstance(self.held.value, Mapping) else {"train": self.held.value}


def as_dataset(value: Any) -> Any:
    """An option's parser. A path becomes a spec, and records a dataset. Anything else is left for the registry."""
    if isinstance(value, PathLike):
        return fspath(value)
    parts = list(value.values()) if isinstance(value, Mapping) else [value]
    return InMemory(type(value).__name__, held=_Held(value)) if parts and all(map(_holds_records, parts)) else value


def _holds_records(value: Any) -> bool:
    for library, kind in ("pandas", "DataFrame"), ("datasets", "Dataset"):
        if isinstance(value, getattr(sys.modules.get(library), kind, ())):
            return True
    return isinstance(value, Sequence) and not isinstance(value, str) and not any(isinstance(v, str) for v in value[:1])
