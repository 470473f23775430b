"""The paper's question types, from a classifier that is trained once on TREC."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from hashlib import blake2b
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from subbench.builtin.axes import trec
from subbench.builtin.models import checkpoints
from subbench.builtin.models.checkpoints import Checkpoint
from subbench.core.atomic_files import atomic_write, cache_folder
from subbench.core.console import show_activity
from subbench.core.errors import SubbenchError, cause_of
from subbench.core.example import Example
from subbench.core.hashing import digest
from subbench.core.monitor import Monitor
from subbench.core.options import option
from subbench.core.recipe import Recipe

if TYPE_CHECKING:
    from subbench.training.classifier import Classifier

_VERSION = 1
"""Raise this when the classifier's labels would change."""
_PAPERS_MODEL = "bert-base-uncased"
_RULES = {
    "HUM": "asks for a person or group",
    "LOC": "asks for a place",
    "ENTY": "asks for a thing",
    "DESC": "asks for a description",
    "NUM": "asks for a number or date",
}
_QUESTIONS_A_FILE = 4096  # So that Ctrl-C loses little.


@dataclass(frozen=True)
class QuestionType:
    """What is asked for, by a classifier that is trained on TREC on first use."""

    name: str = "question_type"
    model: str = option(_PAPERS_MODEL, "The encoder to fine-tune: a hub id or a folder.")
    learning_rate: float = option(2e-5, "Of the classifier.", gt=0)
    epochs: float = option(3.0, "Of the classifier.", gt=0)
    learns_rules: ClassVar = False
    subdomains: ClassVar = tuple(_RULES)

    @cached_property
    def checkpoint(self) -> Checkpoint:
        """The cache keeps to the commit that it first saw, as a store does."""
        path = cache_folder() / "question_type" / f"pin-{digest(self.model)}.json"
        pins = json.loads(path.read_bytes()) if path.exists() else {}
        found = checkpoints.find(self.model, None, pins)
        if pins and not path.exists():
            with atomic_write(path) as draft:
                draft.write_text(json.dumps(pins))
        return found

    @property
    def recipe(self) -> Recipe:
        return Recipe(epochs=self.epochs, batch_size=32, learning_rate=self.learning_rate, max_length=80, stride=0)

    def fingerprint(self) -> str:
        data = trec.TRAIN.version(), trec.TEST.version()
        return digest(_VERSION, self.checkpoint.version, self.epochs, self.learning_rate, data)

    def ready(self, examples: Sequence[Example]) -> bool:
        labeller = self.fit(examples)
        return labeller.is_trained and not labeller.unlabelled(examples)

    def fit(self, examples: Sequence[Example]) -> "Labeller":
        languages = {example.language for example in examples} - {"en"}
        if languages and self.model == _PAPERS_MODEL:
            raise SubbenchError(
                f"The classifier of '{self.name}' reads only English, and these questions are in '{min(languages)}'. "
                f"Give a multilingual one, as in {self.name}:model=bert-base-multilingual-cased."
            )
        return Labeller(self, cache_folder() / "question_type" / self.fingerprint())


class Labeller:
    """The classifier and its labels, which lie in `folder` for every store to use."""

    rules = _RULES

    def __init__(self, axis: QuestionType, folder: Path) -> None:
        self._axis, self._trained, self._label_folder = axis, folder / "classifier", folder / "labels"
        self._classifier: Classifier | None = None
        self._labels: dict[str, str] = {}

    @property
    def is_trained(self) -> bool:
        return self._trained.exists()

    @property
    def notes(self) -> list[str]:
        accuracy = json.loads((self._trained / "about.json").read_bytes())["accuracy"]
        return [
            f"Question types are model-labelled, by {self._axis.model} fine-tuned on TREC (Li and Roth 2002). "
            f"It scores {accuracy:.1%} on TREC's test set. Questions about abbreviations are in no subdomain."
        ]

    def unlabelled(self, examples: Sequence[Example]) -> list[str]:
        for file in sorted(self._label_folder.glob("*.json")):
            self._labels |= json.loads(file.read_bytes())
        return sorted({example.question for example in examples if _key(example.question) not in self._labels})

    def assign(self, examples: Sequence[Example]) -> list[str | None]:
        if self.unlabelled(examples) or not self.is_trained:
            from filelock import FileLock

            self._label_folder.mkdir(parents=True, exist_ok=True)
            with FileLock(self._trained.with_suffix(".lock")):  # Another study may be at the same work.
                self._label(self.unlabelled(examples))
        return [label if (label := self._labels[_key(example.question)]) in _RULES else None for example in examples]

    def _label(self, questions: Sequence[str]) -> None:
        classifier = self._classifier = self._classifier or self._load()
        with show_activity(f"Labelling the types of {len(questions):,} questions, once.") as advance:
            for start in range(0, len(questions), _QUESTIONS_A_FILE):
                part = questions[start : start + _QUESTIONS_A_FILE]

                def watch(progress: Any, start: int = start, count: int = len(part)) -> None:
                    advance((start + progress.fraction * count) / len(questions))

                with Monitor("", watch).listening():
                    labels = dict(zip(map(_key, part), classifier.predict(part), strict=True))
                with atomic_write(self._label_folder / f"{digest(labels)}.json") as draft:
                    draft.write_text(json.dumps(labels))
                self._labels |= labels

    def _load(self) -> "Classifier":
        axis = self._axis
        train, test = ([] if self.is_trained else trec.read_trec(file.path()) for file in (trec.TRAIN, trec.TEST))
        from subbench.training.classifier import Classifier

        try:
            classifier = Classifier(axis.checkpoint.download(), axis.recipe, trec.TYPES)
        except SubbenchError as error:
            raise SubbenchError(f"Can't use '{axis.model}' for {axis.name}. {cause_of(error)}") from error
        if self.is_trained:
            classifier.load(self._trained)
            return classifier
        with (
            show_activity(f"Training the question classifier ({axis.model} on TREC), once.") as advance,
            Monitor("", lambda progress: advance(progress.fraction)).listening(),
        ):
            classifier.fit(train, seed=1)
        found = classifier.predict([question for question, _ in test])
        accuracy = sum(guess == label for guess, (_, label) in zip(found, test, strict=True)) / len(test)
        with atomic_write(self._trained) as draft:
            draft.mkdir()
            classifier.save(draft)
            (draft / "about.json").write_text(json.dumps({"accuracy": accuracy, "recipe": asdict(axis.recipe)}))
        return classifier


def _key(question: str) -> str:
    return blake2b(question.strip().encode(), digest_size=10).hexdigest()
