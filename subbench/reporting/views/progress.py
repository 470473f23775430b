"""Shows how far a study is, and how long it has left."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from time import monotonic
from typing import TYPE_CHECKING

from subbench.core.contracts import Failure, Result
from subbench.core.monitor import Progress
from subbench.core.output_streams import forgiving_streams
from subbench.core.wording import format_duration, plural
from subbench.execution.time_left import Throughput, TimeLeft
from subbench.reporting.blocks import escape_controls
from subbench.reporting.stderr import Terminal
from subbench.study.cells import PlannedCell
from subbench.study.plan import Plan

if TYPE_CHECKING:
    import rich.progress

LONG_SECONDS = 30 * 60
"""A study that has more time left than this gets a warning."""
_SECONDS_BETWEEN_ESTIMATES = 0.5


class StudyProgress:
    """An `Observer` that prints a line for each finished cell and, on a terminal, shows live bars."""

    def __init__(self, terminal: Terminal, plan: Plan, cells: Sequence[PlannedCell], workers: int | None) -> None:
        self.failures: list[Failure] = []
        self._terminal = terminal
        self._trains = plan.settings.trains
        self._workers = workers
        self._total = len(cells)
        self._unfinished = {cell.key: cell for cell in cells}
        self._throughput = Throughput()
        self._started_at = monotonic()
        self._estimated_at = 0.0
        self._has_told_time = False
        self._has_warned = False
        self._has_waited = False
        self._bars = _make_bars(terminal)
        self._study_bar = self._bars.add_task(f"0 of {self._total} cells", total=1, detail="loading the model")
        self._cell_bars: dict[str, rich.progress.TaskID] = {}
        """The bar of each cell that is running, by the cell's key."""

    @contextmanager
    def showing(self) -> Iterator[None]:
        """Show the bars. Meanwhile, a model that prints can't fail for a full or closed stream."""
        bars = nullcontext() if self._bars.disable else self._bars
        with forgiving_streams(), bars:
            yield

    def on_progress(self, progress: Progress) -> None:
        cell = self._unfinished.get(progress.key)
        if cell is None:
            return
        self._throughput.add_progress(cell, progress)
        if cell.key not in self._cell_bars:
            label = f"{cell.record.trained_on}, {cell.record.size:,}, seed {cell.record.seed}"
            self._cell_bars[cell.key] = self._bars.add_task(escape_controls(label), total=1, detail="")
        self._bars.update(self._cell_bars[cell.key], completed=progress.fraction, detail=progress.stage)
        if monotonic() - self._estimated_at > _SECONDS_BETWEEN_ESTIMATES:
            self._update_time_left()

    def on_finish(self, outcome: Result | Failure) -> None:
        cell = self._unfinished.pop(outcome.key)
        if cell.key in self._cell_bars:
            self._bars.remove_task(self._cell_bars.pop(cell.key))
        heading = f"[{self._finished_count}/{self._total}] {_describe_cell(cell)}"
        if isinstance(outcome, Failure):
            self.failures.append(outcome)
            self._terminal.notice(f"{heading} failed. {outcome.message}", "red")
            return
        seconds = outcome.details.get("seconds", {})
        self._throughput.add_finished(cell, seconds)
        self._has_told_time = True  # The line below tells it.
        time_left = self._update_time_left()
        line = f"{heading}: {format_duration(sum(seconds.values()))}"
        self._terminal.say(f"{line}; {time_left} left" if time_left else line)

    def on_finish_elsewhere(self, key: str) -> None:
        del self._unfinished[key]

    def on_wait(self, cells: int) -> None:
        if not self._has_waited:
            self._terminal.say(f"Another run on this store is training the last {plural(cells, 'cell')}. Waiting.")
        self._has_waited = True

    @property
    def _finished_count(self) -> int:
        return self._total - len(self._unfinished)

    def _update_time_left(self) -> TimeLeft | None:
        """Estimate the time that is left, show it, and return it."""
        self._estimated_at = monotonic()
        if not self._unfinished:
            self._bars.update(self._study_bar, visible=False)
            return None
        time_left = self._estimate_time_left()
        self._update_study_bar(time_left)
        if time_left:
            self._tell_time(time_left)
        return time_left

    def _estimate_time_left(self) -> TimeLeft | None:
        # A cluster may not know how many workers it has, and a queue's waits can't be foreseen.
        workers = self._workers or len(self._cell_bars)
        if not workers:
            return None
        return self._throughput.estimate_time_left(list(self._unfinished.values()), workers)

    def _update_study_bar(self, time_left: TimeLeft | None) -> None:
        description = f"{self._finished_count} of {self._total} cells"
        if time_left is None:
            self._bars.update(self._study_bar, description=description, completed=0, detail="timing the first steps")
            return
        seconds_spent = self._estimated_at - self._started_at
        fraction = seconds_spent / (seconds_spent + time_left.seconds)
        self._bars.update(self._study_bar, description=description, completed=fraction, detail=f"{time_left} left")

    def _tell_time(self, time_left: TimeLeft) -> None:
        """Warn once of a long study. Where there is no bar to show the first estimate, print it."""
        if time_left.seconds > LONG_SECONDS and not self._has_warned:
            self._warn_of_long_study(time_left)
        elif self._bars.disable and not self._has_told_time:
            self._terminal.say(f"At the pace of its first steps, this takes {time_left}.")
        self._has_told_time = True

    def _warn_of_long_study(self, time_left: TimeLeft) -> None:
        self._has_warned = True
        self._terminal.notice(
            f"This study will take {time_left} here. Ctrl-C keeps the finished cells, and the same "
            "command goes on from them."
        )
        if self._trains:
            self._terminal.notice(
                "For a result in minutes, try `subbench run --suite quick`, which trains a small model. "
                "To shorten this study, lower --sizes, --seeds or --eval-size."
            )
        else:
            self._terminal.notice("For a result in minutes, add --eval-size 1000.")


def _make_bars(terminal: Terminal) -> "rich.progress.Progress":
    from rich import progress

    can_redraw = terminal.console.is_terminal or terminal.console.is_jupyter
    return progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(bar_width=20),
        progress.TaskProgressColumn(),
        progress.TextColumn("{task.fields[detail]}", markup=False),
        console=terminal.console,
        transient=True,
        refresh_per_second=2,
        redirect_stdout=False,
        disable=terminal.quiet or not can_redraw,
    )


def _describe_cell(cell: PlannedCell) -> str:
    record = cell.record
    if not cell.row.is_trained:
        return record.model
    return f"{record.model} on {record.size:,} of {record.axis} {record.trained_on}, seed {record.seed}"
