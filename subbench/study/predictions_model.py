"""A predictions file, standing in for the model that wrote it."""

from collections import Counter
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Self

from subbench.core.errors import SubbenchError
from subbench.core.example import MISSING, Answer, Example
from subbench.core.hashing import digest
from subbench.core.options import configure, inherit, option
from subbench.core.specs import parse_spec
from subbench.data.answer_search import means_no_answer
from subbench.data.formats.arrow import frame_records, to_builtin
from subbench.data.predictions import predictions_of, read_predictions
from subbench.data.read import with_unit
from subbench.data.user_datasets import UserDataset


@dataclass(frozen=True)
class PredictionsModel:
    name: str
    answers: Mapping[str, str] = field(repr=False)
    origin: str = field(default="", compare=False)
    """The file that it was read from."""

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

    def compare(self, test: Sequence[Example], known_ids: Container[str]) -> list[tuple[str, str]]:
        """A sentence on the ids that are missing and one on those that are unknown, each with a notice of the first.

        `test` holds the examples that are scored, and `known_ids` those of the whole split.
        """
        ids = Counter(example.id for example in test)
        if shared := [key for key, count in ids.items() if count > 1]:
            raise SubbenchError(
                f"The ids are ambiguous: {len(shared):,} of them, such as '{shared[0]}', each belong to several test "
                "examples, so predictions can't be matched. Give each example its own id."
            )
        missing = [key for key in ids if key not in self.answers]
        unknown = [key for key in self.answers if key not in known_ids]
        if len(missing) == len(ids):
            raise SubbenchError(
                f"The predictions '{self.name}' have none of the test split's ids, such as '{missing[0]}'. "
                "Give the data that they were made for as --dataset or --test."
            )
        findings = [
            ("missing", missing, "of the test split's ids are missing, and score 0"),
            ("unknown", unknown, "of its ids are unknown to the test split, and are ignored"),
        ]
        return [
            (f"{self.name}: {len(keys):,} {said}.", f"{self.name}: the first {kind} ids are {', '.join(keys[:3])}.")
            for kind, keys, said in findings
            if keys
        ]


@dataclass(frozen=True)
class _Options:
    label: str = option("", "Its name in results.")
    column: str | None = option(None, "The column that holds the predictions.")
    encoding: str | None = inherit(UserDataset, "encoding")


def split_into_systems(given: Sequence[object]) -> Sequence[object]:
    """In Python, a list of records is one system's predictions, and any other list has an item for each system."""
    return [list(given)] if given and all(isinstance(one, Mapping) and "id" in one for one in given) else given


def load_predictions(wanted: object, number: int, encoding: str | None) -> PredictionsModel:
    """From `FILE[:label=NAME]` or, in Python, from `{id: answer}` or a DataFrame, which is named by its `number`."""
    if not isinstance(wanted, str | PathLike):
        items = wanted if isinstance(wanted, list) else [dict(wanted) if isinstance(wanted, Mapping) else wanted]
        records = frame_records(wanted) if hasattr(wanted, "columns") else enumerate(map(to_builtin, items), 1)
        name = f"predictions-{number}"
        return PredictionsModel(name, predictions_of(with_unit("row", records), name), origin=name)
    file, given = parse_spec(wanted) if isinstance(wanted, str) else (wanted, {})
    path, options = Path(file).expanduser(), configure(_Options(), given, f"The predictions file {file}")
    answers = read_predictions(path, options.encoding or encoding, options.column)
    return PredictionsModel(
        options.label or Path(path.name.removesuffix(".gz")).stem, answers, f"{path.resolve()} {options.column}"
    )
