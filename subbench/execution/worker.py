"""What an executor runs, wherever that is."""

import json
import traceback
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from subbench.core.contracts import Failure, Result, Runner, Task
from subbench.core.errors import SubbenchError
from subbench.core.example import Answer, Example, Missing
from subbench.core.monitor import Monitor, Progress
from subbench.core.private_options import hide_private_values
from subbench.registry.plugin_errors import describe_exception, on_example

Data = Mapping[str, Sequence[Example]]
"""Examples, by the hashes that tasks name."""

_NEARLY_ALL = 0.95


class Worker:
    """Trains one cell after another. It loads each model once, and hides the test's gold answers from it."""

    def __init__(self) -> None:
        self._runners: dict[str, Runner] = {}
        self._tests: dict[str, tuple[Example, ...]] = {}

    def run(self, task: Task, data: Data, watch: Callable[[Progress], None] = lambda _: None) -> Result | Failure:
        """`data` needn't hold a test set that this worker has seen."""
        try:
            if task.test not in self._tests:
                self._tests[task.test] = tuple(example.blind() for example in data[task.test])
            if task.model_key not in self._runners:
                self._runners[task.model_key] = task.model.load()
            if task.keep and not hasattr(self._runners[task.model_key], "save"):
                raise SubbenchError("It can't be saved. Leave out --keep-models.")
            test, sample, monitor = self._tests[task.test], data[task.sample], Monitor(task.key, watch)
            with monitor.listening():
                given = list(self._runners[task.model_key].run(sample, test, task.seed))
            if len(given) != len(test):
                raise SubbenchError(f"It gave {len(given):,} predictions for {len(test):,} test examples.")
            answers = list(map(_answer, given, test))
            if (silent := sum(answer == Answer("") for answer in answers)) > _NEARLY_ALL * len(test):
                # Half of SQuAD 2.0 is unanswerable, so silence scores 50 and would pass for learning.
                monitor.notes.append(
                    f"{silent:,} of the test questions, nearly all, got no answer. Its scores say little."
                )
            details = {**monitor.facts, "seconds": monitor.seconds, "notes": monitor.notes}
            files = _saved(self._runners[task.model_key]) if task.keep else {}
            details = hide_private_values(json.loads(json.dumps(details, default=str)), task.model)
            return Result(task.key, answers, details, files)
        except Exception as error:
            self._runners.pop(task.model_key, None)  # Whatever state the fault left it in, no other cell meets that.
            example = "" if isinstance(error, SubbenchError) else on_example(error)
            message = f"It stopped{example}: {describe_exception(error)}" if example else describe_exception(error)
            return Failure(task.key, *hide_private_values([message, traceback.format_exc()], task.model))


def to_send(task: Task, data: Data, seen: Collection[str]) -> Data:
    """What a worker needs of `data` for `task`, if it has `seen` these test sets."""
    return {key: data[key] for key in {task.sample} | {task.test}.difference(seen)}


def _saved(runner: Any) -> dict[str, bytes]:
    """They travel with the result, since a worker may not share a disk with the store."""
    with TemporaryDirectory() as name:
        runner.save(folder := Path(name))
        return {file.relative_to(folder).as_posix(): file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def _answer(given: object, example: Example) -> Answer:
    if isinstance(given, Missing):
        return given
    answer = Answer(given) if isinstance(given, str) else given
    if not (isinstance(answer, Answer) and isinstance(answer.text, str)):
        raise SubbenchError(f"It answered example '{example.id}' with {type(given).__name__}, not text or an Answer.")
    if answer.start is None:
        return Answer(str(answer.text))
    if answer.start < 0 or not example.context.startswith(answer.text, answer.start):
        raise SubbenchError(f"Its answer to example '{example.id}' is not at the start that it gave, {answer.start}.")
    return Answer(str(answer.text), int(answer.start))
