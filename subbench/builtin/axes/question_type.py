"""The axis `question_type`: the paper's question types, from a classifier that is trained once on TREC."""

import json
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property, partial
from hashlib import blake2b
from pathlib import Path
from typing import TYPE_CHECKING

from subbench.builtin.axes import trec
from subbench.builtin.models.checkpoints import Checkpoint, find_checkpoint
from subbench.core.atomic_files import atomic_write, cache_folder
from subbench.core.console import show_activity
from subbench.core.errors import SubbenchError, cause_of
from subbench.core.example import Example
from subbench.core.hashing import digest
from subbench.core.monitor import Monitor, Progress
from subbench.core.optional_members import AxisDefaults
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
_QUESTIONS_PER_FILE = 4096  # Labels are saved in parts, so that Ctrl-C loses little.

LabelledQuestions = Sequence[tuple[str, str]]


@dataclass(frozen=True)
class QuestionType(AxisDefaults):
    """What is asked for, by a classifier that is trained on TREC on first use."""

    name: str = "question_type"
    model: str = option(_PAPERS_MODEL, "The encoder to fine-tune: a hub id or a folder.")
    learning_rate: float = option(2e-5, "Of the classifier.", gt=0)
    epochs: float = option(3.0, "Of the classifier.", gt=0)
    learns_rules = False
    subdomains = tuple(_RULES)

    @cached_property
    def checkpoint(self) -> Checkpoint:
        """The cache keeps to the commit that it first saw, as a store does."""
        pins_file = cache_folder() / "question_type" / f"pin-{digest(self.model)}.json"
        pins = json.loads(pins_file.read_bytes()) if pins_file.exists() else {}
        checkpoint = find_checkpoint(self.model, revision=None, pins=pins)
        if pins and not pins_file.exists():
            with atomic_write(pins_file) as temporary:
                temporary.write_text(json.dumps(pins))
        return checkpoint

    @property
    def recipe(self) -> Recipe:
        return Recipe(epochs=self.epochs, batch_size=32, learning_rate=self.learning_rate, max_length=80, stride=0)

    def fingerprint(self) -> str:
        trec_versions = [trec.TRAIN.version(), trec.TEST.version()]
        return digest(_VERSION, self.checkpoint.version, self.epochs, self.learning_rate, trec_versions)

    def ready(self, examples: Sequence[Example]) -> bool:
        labeller = self.fit(examples)
        return labeller.is_trained and not labeller.find_unlabelled(examples)

    def fit(self, examples: Sequence[Example]) -> "Labeller":
        other_languages = {example.language for example in examples} - {"en"}
        if other_languages and self.model == _PAPERS_MODEL:
            raise SubbenchError(
                f"The classifier of '{self.name}' reads only English, and these questions are in "
                f"'{min(other_languages)}'. "
                f"Give a multilingual one, as in {self.name}:model=bert-base-multilingual-cased."
            )
        return Labeller(self, cache_folder() / "question_type" / self.fingerprint())


class Labeller:
    """The fitted axis. It keeps the classifier and its labels in `folder`, for every store to use."""

    rules = _RULES

    def __init__(self, axis: QuestionType, folder: Path) -> None:
        self._axis = axis
        self._classifier_folder = folder / "classifier"
        self._label_folder = folder / "labels"
        self._classifier: Classifier | None = None
        self._labels: dict[str, str] = {}
        """Each question's type, by the question's hash."""

    @property
    def is_trained(self) -> bool:
        return self._classifier_folder.exists()

    @property
    def notes(self) -> list[str]:
        accuracy = json.loads((self._classifier_folder / "about.json").read_bytes())["accuracy"]
        return [
            f"Question types are model-labelled, by {self._axis.model} fine-tuned on TREC (Li and Roth 2002). "
            f"It scores {accuracy:.1%} on TREC's test set. Questions about abbreviations are in no subdomain."
        ]

    def assign(self, examples: Sequence[Example]) -> list[str | None]:
        if self.find_unlabelled(examples) or not self.is_trained:
            from filelock import FileLock

            self._label_folder.mkdir(parents=True, exist_ok=True)
            with FileLock(self._classifier_folder.with_suffix(".lock")):
                # Another study may have done some of the work while this one waited for the lock.
                self._label_and_save(self.find_unlabelled(examples))
        labels = [self._labels[_hash_question(example.question)] for example in examples]
        return [label if label in _RULES else None for label in labels]

    def find_unlabelled(self, examples: Sequence[Example]) -> list[str]:
        """Read the saved labels, and return the questions that have none."""
        for label_file in sorted(self._label_folder.glob("*.json")):
            self._labels |= json.loads(label_file.read_bytes())
        questions = {example.question for example in examples}
        return sorted(question for question in questions if _hash_question(question) not in self._labels)

    def _label_and_save(self, questions: Sequence[str]) -> None:
        if self._classifier is None:
            self._classifier = self._load_classifier() if self.is_trained else self._train_classifier()
        with show_activity(f"Labelling the types of {len(questions):,} questions, once.") as show_fraction:
            for start in range(0, len(questions), _QUESTIONS_PER_FILE):
                part = questions[start : start + _QUESTIONS_PER_FILE]
                watch = partial(_show_progress_of_part, show_fraction, start, len(part), len(questions))
                with Monitor("", watch).listening():
                    types = self._classifier.predict(part)
                labels = dict(zip(map(_hash_question, part), types, strict=True))
                with atomic_write(self._label_folder / f"{digest(labels)}.json") as temporary:
                    temporary.write_text(json.dumps(labels))
                self._labels |= labels

    def _load_classifier(self) -> "Classifier":
        classifier = self._build_untrained_classifier()
        classifier.load(self._classifier_folder)
        return classifier

    def _train_classifier(self) -> "Classifier":
        """Train a classifier on TREC, and save it with its accuracy."""
        train = trec.read_trec(trec.TRAIN.path())
        test = trec.read_trec(trec.TEST.path())
        classifier = self._build_untrained_classifier()
        with (
            show_activity(f"Training the question classifier ({self._axis.model} on TREC), once.") as show_fraction,
            Monitor("", lambda progress: show_fraction(progress.fraction)).listening(),
        ):
            classifier.fit(train, seed=1)
        record = {"accuracy": _measure_accuracy(classifier, test), "recipe": asdict(self._axis.recipe)}
        with atomic_write(self._classifier_folder) as temporary:
            temporary.mkdir()
            classifier.save(temporary)
            (temporary / "about.json").write_text(json.dumps(record))
        return classifier

    def _build_untrained_classifier(self) -> "Classifier":
        from subbench.training.classifier import Classifier

        axis = self._axis
        try:
            return Classifier(axis.checkpoint.download(), axis.recipe, trec.TYPES)
        except SubbenchError as error:
            raise SubbenchError(f"Can't use '{axis.model}' for {axis.name}. {cause_of(error)}") from error


def _show_progress_of_part(
    show_fraction: Callable[[float], None], done_before: int, part_size: int, total: int, progress: Progress
) -> None:
    show_fraction((done_before + progress.fraction * part_size) / total)


def _measure_accuracy(classifier: "Classifier", test: LabelledQuestions) -> float:
    predicted_types = classifier.predict([question for question, _ in test])
    correct = sum(predicted == gold for predicted, (_, gold) in zip(predicted_types, test, strict=True))
    return correct / len(test)


def _hash_question(question: str) -> str:
    return blake2b(question.strip().encode(), digest_size=10).hexdigest()
