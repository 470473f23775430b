"""Shows how far a study is, and how long it has left."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from time import monotonic
from typing import Any

from subbench.core.contracts import Failure, Result
from subbench.core.monitor import Progress
from subbench.core.output_streams import forgiving_streams
from subbench.core.wording import format_duration, plural
from subbench.execution.time_left import Throughput, TimeLeft
from subbench.reporting.blocks import escape_controls
from subbench.reporting.stderr import Terminal
from subbench.reporting.views.command_line import command_line
from subbench.study.cells import PlannedCell
from subbench.study.plan import Plan

LONG_SECONDS = 30 * 60
_QUICK_SECONDS = 15 * 60
_QUICK_SIZE = 2000
_SMALL_MODEL = {"model": "sentence-transformers/all-MiniLM-L6-v2", "batch_size": 16, "learning_rate": 1e-4}
_SECONDS_BETWEEN_ESTIMATES = 0.5


class StudyProgress:
    """An `Observer`: a live bar on a terminal, and everywhere a line for each cell."""

    def __init__(self, terminal: Terminal, plan: Plan, jobs: Sequence[PlannedCell], workers: int | None) -> None:
        from rich import progress

        self.failures: list[Failure] = []
        self._terminal, self._plan, self._workers = terminal, plan, workers
        self._left = {job.task.key: job for job in jobs}
        self._total = len(jobs)
        self._pace = Throughput()
        self._started, self._estimated = monotonic(), 0.0
        self._announced = self._warned = self._waited = False
        self._bars = progress.Progress(
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(bar_width=20),
            progress.TaskProgressColumn(),
            progress.TextColumn("{task.fields[detail]}", markup=False),
            console=terminal.console,
            transient=True,
            refresh_per_second=2,
            redirect_stdout=False,
            disable=terminal.quiet or not (terminal.console.is_terminal or terminal.console.is_jupyter),
        )
        self._whole = self._bars.add_task(f"0 of {self._total} cells", total=1, detail="loading the model")
        self._running: dict[str, Any] = {}

    @contextmanager
    def showing(self) -> Iterator[None]:
        """Within this, a model that prints can't fail for a full or closed stream."""
        bars = nullcontext() if self._bars.disable else self._bars
        with forgiving_streams(), bars:
            yield

    def on_progress(self, progress: Progress) -> None:
        if not (job := self._left.get(progress.key)):
            return
        self._pace.add_progress(job, progress)
        if progress.key not in self._running:
            name = f"{job.record.trained_on}, {job.record.size:,}, seed {job.record.seed}"
            self._running[progress.key] = self._bars.add_task(escape_controls(name), total=1, detail="")
        self._bars.update(self._running[progress.key], completed=progress.fraction, detail=progress.stage)
        if monotonic() - self._estimated > _SECONDS_BETWEEN_ESTIMATES:
            self._estimate()

    def on_finish(self, outcome: Result | Failure) -> None:
        job = self._left.pop(outcome.key)
        if outcome.key in self._running:
            self._bars.remove_task(self._running.pop(outcome.key))
        cell = job.record
        name = f"[{self._total - len(self._left)}/{self._total}] {cell.model}"
        if job.row.is_trained:
            name += f" on {cell.size:,} of {cell.axis} {cell.trained_on}, seed {cell.seed}"
        if isinstance(outcome, Failure):
            self.failures.append(outcome)
            self._terminal.notice(f"{name} failed. {outcome.message}", "red")
            return
        seconds = outcome.details.get("seconds", {})
        self._pace.add_finished(job, seconds)
        self._announced = True
        left = self._estimate()
        self._terminal.say(f"{name}: {format_duration(sum(seconds.values()))}" + (f"; {left} left" if left else ""))

    def on_finish_elsewhere(self, key: str) -> None:
        del self._left[key]

    def on_wait(self, cells: int) -> None:
        if not self._waited:
            self._terminal.say(f"Another run on this store is training the last {plural(cells, 'cell')}. Waiting.")
        self._waited = True

    def _estimate(self) -> TimeLeft | None:
        self._estimated = monotonic()
        if not self._left:
            self._bars.update(self._whole, visible=False)
            return None
        # A cluster may not know how many workers it has, and a queue's waits can't be foreseen.
        workers = self._workers or len(self._running)
        left = self._pace.estimate_time_left(list(self._left.values()), workers) if workers else None
        self._bars.update(
            self._whole,
            description=f"{self._total - len(self._left)} of {self._total} cells",
            completed=0 if left is None else (spent := self._estimated - self._started) / (spent + left.seconds),
            detail="timing the first steps" if left is None else f"{left} left",
        )
        if left and left.seconds > LONG_SECONDS and not self._warned:
            self._warn(left)
        elif left and not self._announced and self._bars.disable:
            self._terminal.say(f"At the pace of its first steps, this takes {left}.")
        self._announced |= left is not None
        return left

    def _warn(self, left: TimeLeft) -> None:
        plan, self._warned = self._plan, True
        self._terminal.notice(
            f"This study will take {left} here. Ctrl-C keeps the finished cells, and the same "
            "command goes on from them."
        )
        if not plan.settings.trains:
            self._terminal.notice("For a result in minutes, add --eval-size 1000.")
            return
        first = next(iter(plan.cells.values()))
        # Not the study's own sizes: on fewer examples a model learns too little to show a gap.
        size = min(_QUICK_SIZE, *(part.train for part in plan.axes[0].counts if not part.left_out))
        tests = min(_QUICK_SIZE, len(plan.test))
        changes: dict[str, Any] = {"sizes": (size,), "seeds": 1, "eval_size": tests, "control": False}
        changes |= {"axis": plan.settings.axis[:1], "model": plan.settings.model[:1]}
        rates = self._pace.seconds_per_example(first)
        cells = len(plan.axes[0].design.columns)
        if not rates or cells * (size * rates["training"] + tests * rates["predicting"]) > _QUICK_SECONDS:
            changes |= _SMALL_MODEL
            if first.task.model.name == _SMALL_MODEL["model"]:
                changes |= {"sizes": (min(size, 1000),), "eval_size": min(tests, 500)}
        self._terminal.notice("For a result in minutes, try:")
        self._terminal.notice("  " + command_line("run", plan.settings.to_json() | changes), "bold")
