"""Estimates how long cells will take, from those that have run and those that are running."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from subbench.core.monitor import Progress, Stage
from subbench.core.wording import format_duration
from subbench.execution.machine import fingerprint_machine
from subbench.store.store import Store
from subbench.study.cells import PlannedCell, training_cost
from subbench.study.plan import Plan

_STAGES: tuple[Stage, ...] = ("training", "predicting")
_ENOUGH_SECONDS = 3.0


@dataclass(frozen=True)
class TimeLeft:
    """A model that has not been timed is left out, and may be far slower than the others."""

    seconds: float
    covers_every_model: bool

    def __str__(self) -> str:
        return f"{'about' if self.covers_every_model else 'at least'} {format_duration(self.seconds)}"


class _Timing(NamedTuple):
    seconds: float
    examples: float


class Throughput:
    """Learns how many seconds one example takes, for each model and stage."""

    def __init__(self) -> None:
        self._timings: dict[tuple[str, Stage], dict[str, _Timing]] = defaultdict(dict)
        """By the model's key and the stage, then by the cell's key."""
        self._first_progress: dict[tuple[str, Stage], Progress] = {}
        self._latest_progress: dict[str, Progress] = {}

    def add_progress(self, cell: PlannedCell, progress: Progress) -> None:
        self._latest_progress[cell.key] = progress
        if progress.fraction <= 0:
            return
        # Timing starts after the first step, which pays for tokenizing and warming up.
        first = self._first_progress.setdefault((cell.key, progress.stage), progress)
        seconds = progress.seconds - first.seconds
        fraction = progress.fraction - first.fraction
        if seconds >= _ENOUGH_SECONDS and fraction > 0:
            examples = fraction * _count_examples(cell, progress.stage)
            self._timings[cell.task.model_key, progress.stage][cell.key] = _Timing(seconds, examples)

    def add_finished(self, cell: PlannedCell, seconds: Mapping[Stage, float]) -> None:
        for stage in _STAGES:
            if examples := _count_examples(cell, stage):
                self._timings[cell.task.model_key, stage][cell.key] = _Timing(seconds.get(stage, 0.0), examples)

    def estimate_time_left(self, cells: Sequence[PlannedCell], workers: int = 1) -> TimeLeft | None:
        """Return None while none of the cells' models has been timed."""
        cell_by_model = {cell.task.model_key: cell for cell in cells}
        rates_by_model = {key: self.seconds_per_example(cell) for key, cell in cell_by_model.items()}
        seconds = 0.0
        for cell in cells:
            for stage, rate in rates_by_model[cell.task.model_key].items():
                seconds += rate * _count_examples(cell, stage) * (1 - self._fraction_done(cell, stage))
        if not seconds:
            return None
        return TimeLeft(seconds / min(workers, len(cells)), all(rates_by_model.values()))

    def seconds_per_example(self, cell: PlannedCell) -> dict[Stage, float]:
        """Return the rates of the cell's model, or none if it has not been timed. One stage predicts the other."""
        rates: dict[Stage, float] = {}
        for stage in _STAGES:
            if timings := self._timings[cell.task.model_key, stage].values():
                rates[stage] = sum(timing.seconds for timing in timings) / sum(timing.examples for timing in timings)
        if rates:
            cost = training_cost(cell.task.model)
            rates.setdefault("training", rates.get("predicting", 0.0) * cost)
            rates.setdefault("predicting", rates["training"] / cost)
        return rates

    def _fraction_done(self, cell: PlannedCell, stage: Stage) -> float:
        latest = self._latest_progress.get(cell.key)
        if latest is None:
            return 0.0
        if latest.stage == stage:
            return latest.fraction
        return 1.0 if stage == "training" else 0.0


def estimate_from_stored_cells(plans: Iterable[Plan], missing: Sequence[PlannedCell], store: Store) -> TimeLeft | None:
    """Estimate how long one worker takes for the `missing` cells, at the pace of the plans' other cells.

    Only cells that ran on this machine count, with the device and the threads that one worker would have now.
    """
    if not missing:
        return None
    throughput = Throughput()
    machine = fingerprint_machine()
    missing_keys = {cell.key for cell in missing}
    for plan in plans:
        for key, cell in plan.cells.items():
            if key in missing_keys:
                continue
            details = store.read_details(key)
            if details.get("machine") == machine:
                throughput.add_finished(cell, details.get("seconds", {}))
    return throughput.estimate_time_left(missing)


def _count_examples(cell: PlannedCell, stage: Stage) -> int:
    return cell.sample.size if stage == "training" else len(cell.test)
