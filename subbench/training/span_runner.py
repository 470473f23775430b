"""Trains a checkpoint for span extraction, one cell after another."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from subbench.core import monitor
from subbench.core.example import Answer, Example
from subbench.core.recipe import Recipe
from subbench.training.loading import load_model, load_tokenizer, quietly
from subbench.training.loop import Trainer
from subbench.training.network import Network
from subbench.training.spans import SpanObjective, answers
from subbench.training.windows import MAX_QUESTION_TOKENS, Window, Windower

MakeObjective = Callable[[Sequence[Window], Any], SpanObjective]


def load_trainer(folder: Path, recipe: Recipe, trusted: bool = False) -> tuple[Any, Windower, Trainer]:
    """A checkpoint's tokenizer, and what cuts windows for it and trains it."""
    tokenizer = load_tokenizer(folder, trusted)
    model, new = load_model(folder, recipe.max_length, trusted)
    trainer = Trainer(Network(model, new, "token_type_ids" in tokenizer.model_input_names), recipe)
    with trainer.on_device():
        trainer.probe(_probe(tokenizer, recipe.max_length))
    return tokenizer, Windower(tokenizer, recipe.max_length, recipe.stride), trainer


class SpanRunner:
    """Loads the weights once, and keeps tokenized contexts and the test windows between cells.

    `objective(training windows, model config)` builds each cell's objective, in place of the plain one.
    """

    def __init__(
        self, folder: Path, recipe: Recipe, objective: MakeObjective | None = None, *, trusted: bool = False
    ) -> None:
        self.tokenizer, self.windower, self.trainer = load_trainer(folder, recipe, trusted)
        self._objective = objective or (lambda _windows, _config: SpanObjective(recipe.max_answer_length))
        self._test: Sequence[Example] = ()
        self._test_windows: list[Window] = []

    def run(self, sample: Sequence[Example], test: Sequence[Example], seed: int) -> list[Answer]:
        if tuple(test) != self._test:
            self._test, self._test_windows = tuple(test), self.windower.cut(test)
        windows = self.windower.cut(sample)
        self._report(windows)
        with self.trainer.on_device():
            make = partial(self._objective, windows, self.trainer.network.model.config)
            objective = self.trainer.fit(make, windows, seed)
            spans = self.trainer.predict(objective, self._test_windows)
        return answers(self._test_windows, spans, self.trainer.recipe.abstain)

    def save(self, folder: Path) -> None:
        """The model of the last `run`, for `from_pretrained`."""
        with quietly():
            self.trainer.network.model.save_pretrained(folder)
            self.tokenizer.save_pretrained(folder)

    def _report(self, windows: Sequence[Window]) -> None:
        answerable = {window.index for window in windows if window.example.answers}
        unfit = len(answerable - {window.index for window in windows if window.answer})
        cut = sum(len({w.index for w in split if w.question_cut}) for split in (windows, self._test_windows))
        if unfit:
            monitor.note(f"{unfit:,} of the training answers fit no window. Raise --max-length or --stride.")
        if cut:
            monitor.note(f"{cut:,} of the questions were cut to {MAX_QUESTION_TOKENS} tokens.")
        monitor.record(
            **self.trainer.facts(),
            training_windows=len(windows),
            test_windows=len(self._test_windows),
            answers_in_no_window=unfit,
            questions_cut=cut,
        )


def _probe(tokenizer: Any, max_length: int) -> list[Window]:
    """Two short windows around a full one, which reaches past any local attention."""
    windower = Windower(tokenizer, max_length, stride=0)
    contexts = ("one two", " ".join(map(str, range(max_length))), "it is a short line of text")
    return [windower.cut([Example("", context, "?")])[0] for context in contexts]
