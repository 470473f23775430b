"""A predictions file, standing in for the model that wrote it."""

from collections import Counter
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any, Self

from subbench.core.errors import SubbenchError
from subbench.core.example import MISSING, Answer, Example
from subbench.core.hashing import digest
from subbench.core.options import configure, inherit, option
from subbench.core.specs import parse_spec
from subbench.data.answer_search import means_no_answer
from subbench.data.formats.arrow import read_frame_records, to_builtin
from subbench.data.predictions import collect_predictions, read_predictions
from subbench.data.read import with_unit
from subbench.data.user_datasets import UserDataset
from subbench.study.remarks import Remarks


@dataclass(frozen=True)
class PredictionsModel:
    name: str
    answers: Mapping[str, str] = field(repr=False)
    origin: str = field(default="", compare=False)
    """The file that it was read from."""
    family: str | None = field(default=None, compare=False)
    """Set unless the user named it, since two systems often write files of the same name."""

    def fingerprint(self) -> str:
        return digest("predictions", self.answers)

    def load(self) -> Self:
        return self

    def run(self, sample: Sequence[Example], test: Sequence[Example], seed: int) -> list[Answer]:
        return [self._answer(example) for example in test]

    def _answer(self, example: Example) -> Answer:
        if example.id not in self.answers:
            return MISSING
        text = self.answers[example.id]
        return Answer("" if means_no_answer(text, example.context) else text)

    def match_ids(self, test: Sequence[Example], known_ids: Container[str]) -> Remarks:
        """Say which ids are missing and which are unknown, and refuse ids that can't be matched at all.

        `test` holds the examples that are scored, and `known_ids` the ids of the whole split.
        """
        counts = Counter(example.id for example in test)
        shared = [example_id for example_id, count in counts.items() if count > 1]
        if shared:
            raise SubbenchError(
                f"The ids are ambiguous: {len(shared):,} of them, such as '{shared[0]}', each belong to several test "
                "examples, so predictions can't be matched. Give each example its own id."
            )
        missing = [example_id for example_id in counts if example_id not in self.answers]
        unknown = [example_id for example_id in self.answers if example_id not in known_ids]
        if len(missing) == len(counts):
            raise SubbenchError(
                f"The predictions '{self.name}' have none of the test split's ids, such as '{missing[0]}'. "
                "Give the data that they were made for as --dataset or --test."
            )
        remarks = Remarks()
        for kind, ids, consequence in (
            ("missing", missing, "of the test split's ids are missing, and score 0"),
            ("unknown", unknown, "of its ids are unknown to the test split, and are ignored"),
        ):
            if ids:
                remarks.notes.append(f"{self.name}: {len(ids):,} {consequence}.")
                remarks.notices.append(f"{self.name}: the first {kind} ids are {', '.join(ids[:3])}.")
        return remarks


@dataclass(frozen=True)
class _FileOptions:
    label: str = option("", "Its name in results.")
    column: str | None = option(None, "The column that holds the predictions.")
    encoding: str | None = inherit(UserDataset, "encoding")


def load_predictions(sources: Sequence[Any], encoding: str | None) -> list[PredictionsModel]:
    """Load each system's predictions, from `FILE[:label=NAME]` or, in Python, from a dict, records or a DataFrame."""
    are_records = all(isinstance(source, Mapping) and "id" in source for source in sources)
    if sources and are_records:  # A list of records is one system, and any other list has an item for each system.
        sources = [list(sources)]
    return [
        _load_file(source, encoding) if isinstance(source, str | PathLike) else _load_object(source, number)
        for number, source in enumerate(sources, 1)
    ]


def _load_file(spec: str | PathLike[str], encoding: str | None) -> PredictionsModel:
    file, values = parse_spec(spec) if isinstance(spec, str) else (spec, {})
    path = Path(file).expanduser()
    options = configure(_FileOptions(), values, f"The predictions file {file}")
    answers = read_predictions(path, options.encoding or encoding, options.column)
    origin = f"{path.resolve()} {options.column}"
    if options.label:
        return PredictionsModel(options.label, answers, origin)
    name = Path(path.name.removesuffix(".gz")).stem
    return PredictionsModel(name, answers, origin, family=digest(origin))


def _load_object(source: Any, number: int) -> PredictionsModel:
    if hasattr(source, "columns"):
        records = read_frame_records(source)
    elif isinstance(source, list):
        records = enumerate(map(to_builtin, source), 1)
    else:
        records = enumerate([to_builtin(dict(source) if isinstance(source, Mapping) else source)], 1)
    name = f"predictions-{number}"
    return PredictionsModel(name, collect_predictions(with_unit("row", records), name), origin=name)
