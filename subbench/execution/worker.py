"""Trains cells for an executor, in whichever process and on whichever machine that chooses."""

import json
import traceback
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Protocol, cast

from subbench.core.contracts import Failure, Result, Runner, Task
from subbench.core.errors import SubbenchError
from subbench.core.example import Answer, Example, Missing
from subbench.core.monitor import Monitor, Progress
from subbench.core.optional_members import ModelDefaults, RunnerDefaults, defines, with_defaults
from subbench.core.private_options import hide_private_values
from subbench.execution.device_holder import free_device
from subbench.execution.machine import fingerprint_machine
from subbench.execution.packed_task import Data, PackedTask, describe_send_error
from subbench.registry.failing_example import find_failing_example
from subbench.registry.plugin_errors import describe_exception
from subbench.registry.worker_requirements import Requirements, check_needs

Watcher = Callable[[Progress], None]

_NEARLY_ALL = 0.95


def _ignore_progress(progress: Progress) -> None:
    pass


@dataclass(frozen=True)
class NextSample:
    """The sample of the cell that a worker is likely to get next, and the key of that cell's model."""

    model_key: str
    examples: Sequence[Example]


class _RunnerThatLooksAhead(Protocol):
    def expect_sample(self, sample: Sequence[Example]) -> None:
        """Start to get `sample` ready in the background, for a later `run`."""


def find_next_sample(next_task: Task | None, data: Data) -> NextSample | None:
    """Return the sample of `next_task`, if it is for the shared trainer. No other model gets a sample ready."""
    if next_task is None or not with_defaults(next_task.model, ModelDefaults).data_parallel:
        return None
    return NextSample(next_task.model_key, data[next_task.sample])


class Worker:
    """Trains one cell after another. It loads each model once, and hides the test's gold answers from it."""

    def __init__(self) -> None:
        self.next_sample: NextSample | None = None
        """An executor may set this before `run`, so that the next cell is got ready while this one trains."""
        self._last_model_key = ""
        self._runners: dict[str, Runner] = {}
        self._blind_tests: dict[str, tuple[Example, ...]] = {}
        self._needs_met: list[Requirements] = []

    def run(self, task: Task, data: Data, watch: Watcher = _ignore_progress) -> Result | Failure:
        """Train the task's cell and predict its test set. `data` needn't hold a test set that this worker has had."""
        try:
            return self._train(task, data, watch)
        except Exception as error:
            self._runners.pop(task.model_key, None)  # Whatever state the fault left it in, no other cell meets that.
            message = hide_private_values(_describe_fault(error), task.model)
            return Failure(task.key, message, hide_private_values(traceback.format_exc(), task.model))

    def run_packed(
        self,
        packed: PackedTask,
        data: Data | None = None,
        watch: Watcher = _ignore_progress,
        model_folder: Path | None = None,
    ) -> Result | Failure:
        """Unpack a task from `pack_task` and run it. Raise `SubbenchError` if this process lacks what it needs.

        Give `data` if the examples were not packed with the task. If the model's `local_folder` is on another
        machine, give a copy of it as `model_folder`.
        """
        self._check_needs_once(packed.needs)
        try:
            task, packed_data = self.unpack(packed)
            if model_folder is not None:
                task = replace(task, model=with_defaults(task.model, ModelDefaults).moved(model_folder))
        except Exception as error:
            return Failure(packed.key, describe_send_error(error))
        return self.run(task, packed_data or data or {}, watch)

    def unpack(self, packed: PackedTask) -> tuple[Task, Data]:
        """Check a packed task's needs, and return the arguments for `run`. Any fault is raised."""
        self._check_needs_once(packed.needs)
        return packed.unpickle()

    def _check_needs_once(self, needs: Requirements) -> None:
        """The check imports the plugin, so an edit after it doesn't reach this process."""
        if needs not in self._needs_met:
            check_needs(needs)
            self._needs_met.append(needs)

    def _train(self, task: Task, data: Data, watch: Watcher) -> Result:
        if task.test not in self._blind_tests:
            self._blind_tests[task.test] = tuple(example.blind() for example in data[task.test])
        if task.model_key != self._last_model_key:
            free_device()
            self._last_model_key = task.model_key
        if task.model_key not in self._runners:
            self._runners[task.model_key] = task.model.load()
        test = self._blind_tests[task.test]
        runner = self._runners[task.model_key]
        if task.keep and not defines(runner, "save"):
            raise SubbenchError("It can't be saved. Leave out --keep-models.")

        self._announce_next_sample()
        sample = data[task.sample]
        monitor = Monitor(task.key, watch)
        with monitor.listening():
            predictions = list(runner.run(sample, test, task.seed))
        answers = _check_predictions(predictions, test)

        notes = [*monitor.notes, *_notes_on_silence(answers)]
        timing = {"seconds": monitor.seconds, "machine": fingerprint_machine()}
        details = _to_json({**monitor.facts, **timing, "notes": notes})
        files = _save_to_memory(runner) if task.keep else {}
        return Result(task.key, answers, hide_private_values(details, task.model), files)

    def _announce_next_sample(self) -> None:
        next_sample = self.next_sample
        self.next_sample = None
        if next_sample is None or next_sample.model_key not in self._runners:
            return
        runner = self._runners[next_sample.model_key]
        if defines(runner, "expect_sample"):
            cast(_RunnerThatLooksAhead, runner).expect_sample(next_sample.examples)


def _describe_fault(error: Exception) -> str:
    example_id = None if isinstance(error, SubbenchError) else find_failing_example(error)
    if example_id is None:
        return describe_exception(error)
    return f"It stopped on example '{example_id}': {describe_exception(error)}"


def _check_predictions(predictions: Sequence[object], test: Sequence[Example]) -> list[Answer]:
    """Return a runner's predictions as answers, or raise `SubbenchError` if they break its contract."""
    if len(predictions) != len(test):
        raise SubbenchError(f"It gave {len(predictions):,} predictions for {len(test):,} test examples.")
    return list(map(_check_prediction, predictions, test))


def _check_prediction(prediction: object, example: Example) -> Answer:
    if isinstance(prediction, Missing):
        return prediction
    answer = Answer(prediction) if isinstance(prediction, str) else prediction
    if not (isinstance(answer, Answer) and isinstance(answer.text, str)):
        kind = type(prediction).__name__
        raise SubbenchError(f"It answered example '{example.id}' with {kind}, not text or an Answer.")
    if answer.start is None:
        return Answer(str(answer.text))
    if answer.start < 0 or not example.context.startswith(answer.text, answer.start):
        raise SubbenchError(f"Its answer to example '{example.id}' is not at the start that it gave, {answer.start}.")
    return Answer(str(answer.text), int(answer.start))


def _notes_on_silence(answers: Sequence[Answer]) -> list[str]:
    """Half of SQuAD 2.0 is unanswerable, so a model that never answers scores 50 and would seem to have learnt."""
    unanswered = answers.count(Answer(""))
    if unanswered <= _NEARLY_ALL * len(answers):
        return []
    return [f"{unanswered:,} of the test questions, nearly all, got no answer. Its scores say little."]


def _to_json(value: object) -> Any:
    return json.loads(json.dumps(value, default=str))


def _save_to_memory(runner: Runner) -> dict[str, bytes]:
    """Return the trained model's files. They travel with the result, since the store may be on another machine."""
    with TemporaryDirectory() as name:
        folder = Path(name)
        with_defaults(runner, RunnerDefaults).save(folder)
        files = [path for path in folder.rglob("*") if path.is_file()]
        return {file.relative_to(folder).as_posix(): file.read_bytes() for file in files}
