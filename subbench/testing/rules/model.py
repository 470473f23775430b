"""The rules that a model must keep."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from subbench.core.contracts import Failure, Model, Setup, Task
from subbench.core.errors import SubbenchError, Unavailable
from subbench.core.example import Answer, Example
from subbench.core.optional_members import ModelDefaults, with_defaults
from subbench.core.recipe import Recipe
from subbench.execution.worker import Worker
from subbench.study.models import LabelledModel, prepare_model
from subbench.testing.fixtures import examples, odd_examples
from subbench.testing.rules.common import PickledComponent, Rules, require_same

Predictions = Sequence[Answer]


class _Cell(NamedTuple):
    sample: str
    seed: int


_SHORT = _Cell("short", seed=1)
_LONG = _Cell("long", seed=1)
_SHORT_RESEEDED = _Cell("short", seed=2)
_QUICK_RECIPE = Recipe(epochs=1, batch_size=8, learning_rate=1e-3, max_length=128, stride=32, max_answer_length=8)


class _TrainedHere(NamedTuple):
    """The predictions of one worker in this process, in the order in which it trains the cells."""

    short: Predictions
    long_after_short: Predictions
    short_again: Predictions
    short_reseeded: Predictions


class _TrainedElsewhere(NamedTuple):
    """The predictions of a worker in a new process, which takes the samples in the other order."""

    long: Predictions
    short_after_long: Predictions


def model_rules(model: Model) -> Rules:
    checks = _ModelChecks(model)
    return {
        "answers every example": checks.check_answers,
        "can be sent to a worker": checks.check_sendable,
        "obeys its seed": checks.check_seeded,
        "carries no state between cells": checks.check_stateless,
    }


class _ModelChecks:
    """Training is slow, so the checks share their cells. `check_answers` must come first."""

    def __init__(self, model: Model) -> None:
        self._model = model

    def check_answers(self) -> None:
        labelled = LabelledModel(self._model.name, self._model)
        self._model = prepare_model(labelled, Setup(_QUICK_RECIPE, {}), trains=True).model
        samples = _make_samples()
        all_examples = [*_make_test_set(), *samples["short"], *samples["long"]]
        with_defaults(self._model, ModelDefaults).check(all_examples, False)
        self._pickled = PickledComponent(self._model)  # It is pickled before any training can change it.
        self._here = _TrainedHere(*_train_in_turn(self._model, _SHORT, _LONG, _SHORT, _SHORT_RESEEDED))

    def check_sendable(self) -> None:
        if self._pickled.fault:
            raise SubbenchError(f"{self._pickled.fault}. Open files, locks and weights in load().")

    def check_seeded(self) -> str | None:
        if not self._equal_cells_agree():
            (long_again,) = self._train_in_new_process(_LONG, hash_seed=2)
            explanation = "with the same sample and seed. Draw every random number from the seed that run() is given."
            require_same(self._elsewhere.long, long_again, _make_test_set(), explanation)
        return "Two seeds gave the same answers." if self._here.short_again == self._here.short_reseeded else None

    def check_stateless(self) -> None:
        if self._equal_cells_agree():
            return
        try:
            self.check_seeded()
        except SubbenchError:
            raise Unavailable("Its answers differ from run to run anyway.") from None
        test = _make_test_set()
        explanation = "after another cell. Start each run() from the untrained model."
        require_same(self._elsewhere.long, self._here.long_after_short, test, explanation)
        require_same(self._here.short, self._here.short_again, test, explanation)
        require_same(self._here.short, self._elsewhere.short_after_long, test, explanation)

    @cached_property
    def _elsewhere(self) -> _TrainedElsewhere:
        return _TrainedElsewhere(*self._train_in_new_process(_LONG, _SHORT))

    def _equal_cells_agree(self) -> bool:
        short_agrees = self._here.short == self._here.short_again == self._elsewhere.short_after_long
        return short_agrees and self._here.long_after_short == self._elsewhere.long

    def _train_in_new_process(self, *cells: _Cell, hash_seed: int = 1) -> list[Predictions]:
        if self._pickled.fault:  # Then a new worker in this process is the nearest thing.
            return _train_in_turn(self._model, *cells)
        return list(self._pickled.call_in_new_process(_train_in_turn, *cells, hash_seed=hash_seed))


def _train_in_turn(model: Model, *cells: _Cell) -> list[Predictions]:
    """Train the cells on one worker, and return each one's predictions."""
    worker = Worker()
    predictions = []
    for cell in cells:
        task = Task(key="", model=model, model_key="", sample=cell.sample, test="test", seed=cell.seed)
        result = worker.run(task, _make_samples() | {"test": _make_test_set()})
        if isinstance(result, Failure):
            raise SubbenchError(result.message)
        predictions.append(result.predictions)
    return predictions


def _make_samples() -> dict[str, list[Example]]:
    """Return two samples that differ in their answers' lengths, and share no passage."""
    train = examples()
    return {
        "short": [example for example in train[:100] if " " not in example.golds[0]][:24],
        "long": [example for example in train[100:] if " " in example.golds[0]][:24],
    }


def _make_test_set() -> list[Example]:
    """Some of these are in the samples, so that a model which remembers an earlier sample shows it."""
    samples = _make_samples()
    return [*examples("test", 16), *samples["short"][:4], *samples["long"][:4], *odd_examples()]
