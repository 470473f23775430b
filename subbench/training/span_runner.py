"""Trains a checkpoint for span extraction, one cell after another."""

from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from subbench.core import monitor
from subbench.core.example import Answer, Example
from subbench.core.recipe import Recipe
from subbench.training.build_trainer import load_trainer
from subbench.training.loading import load_tokenizer, quietly
from subbench.training.span_objective import SpanObjective, choose_answers
from subbench.training.windows import MAX_QUESTION_TOKENS, Window, Windower

MakeObjective = Callable[[Sequence[Window], Any], SpanObjective]
"""Builds a cell's objective from its training windows and the model's config."""


@dataclass(frozen=True, eq=False)
class _CutAhead:
    """A sample whose windows were cut during the cell before its own. A fault in that is raised when they are read."""

    sample: tuple[Example, ...]
    windows: Future[list[Window]]


class SpanRunner:
    """Loads the weights once, and keeps tokenized contexts and the test windows between cells.

    If `objective` is given, it builds each cell's objective in place of the plain one.
    """

    def __init__(
        self, folder: Path, recipe: Recipe, objective: MakeObjective | None = None, *, trusted: bool = False
    ) -> None:
        self.tokenizer = load_tokenizer(folder, trusted)
        self.trainer = load_trainer(folder, self.tokenizer, recipe, trusted)
        self.windower = Windower(self.tokenizer, recipe.max_length, recipe.stride)
        self._make_objective = objective or (lambda _windows, _config: SpanObjective(recipe.max_answer_length))
        self._test: Sequence[Example] = ()
        self._test_windows: list[Window] = []
        self._cut_ahead: deque[_CutAhead] = deque(maxlen=2)  # The coming cell's sample, and the one after it.

    def expect_sample(self, sample: Sequence[Example]) -> None:
        """Start to cut the windows of `sample` in a thread, while another cell trains."""
        thread = ThreadPoolExecutor(max_workers=1)
        self._cut_ahead.append(_CutAhead(tuple(sample), thread.submit(self.windower.cut, sample)))
        thread.shutdown(wait=False)

    def run(self, sample: Sequence[Example], test: Sequence[Example], seed: int) -> list[Answer]:
        if tuple(test) != self._test:
            self._test_windows = self.windower.cut(test)
            self._test = tuple(test)
        training_windows = self._cut_sample(sample)
        self._report_windows(training_windows)
        make_objective = partial(self._make_objective, training_windows, self.trainer.network.model.config)
        with self.trainer.on_device():
            objective = self.trainer.fit(make_objective, training_windows, seed)
            spans = self.trainer.predict(objective, self._test_windows)
        return choose_answers(self._test_windows, spans, self.trainer.recipe.abstain)

    def save(self, folder: Path) -> None:
        """Write the model of the last `run`, for `from_pretrained` to read."""
        with quietly():
            self.trainer.network.model.save_pretrained(folder)
            self.tokenizer.save_pretrained(folder)

    def _cut_sample(self, sample: Sequence[Example]) -> list[Window]:
        for cut_ahead in self._cut_ahead:
            if cut_ahead.sample == tuple(sample):
                self._cut_ahead.remove(cut_ahead)
                return cut_ahead.windows.result()
        return self.windower.cut(sample)

    def _report_windows(self, training_windows: Sequence[Window]) -> None:
        answers_in_no_window = _count_answers_in_no_window(training_windows)
        questions_cut = _count_questions_cut(training_windows) + _count_questions_cut(self._test_windows)
        if answers_in_no_window:
            monitor.note(
                f"{answers_in_no_window:,} of the training answers fit no window. Raise --max-length or --stride."
            )
        if questions_cut:
            monitor.note(f"{questions_cut:,} of the questions were cut to {MAX_QUESTION_TOKENS} tokens.")
        monitor.record(
            **self.trainer.facts(),
            training_windows=len(training_windows),
            test_windows=len(self._test_windows),
            answers_in_no_window=answers_in_no_window,
            questions_cut=questions_cut,
        )


def _count_answers_in_no_window(windows: Sequence[Window]) -> int:
    answerable = {window.index for window in windows if window.example.answers}
    answered_in_a_window = {window.index for window in windows if window.answer}
    return len(answerable - answered_in_a_window)


def _count_questions_cut(windows: Sequence[Window]) -> int:
    return len({window.index for window in windows if window.question_cut})
