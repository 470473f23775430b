"""Lets a runner tell the study what it is doing. Outside a study these calls do nothing."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, Literal

Stage = Literal["training", "predicting"]


@dataclass(frozen=True)
class Progress:
    """The cell `key` has done `fraction` of `stage`, in `seconds`."""

    key: str
    stage: Stage
    fraction: float
    seconds: float


class Monitor:
    """Collects one cell's timings and facts, and passes its progress on."""

    def __init__(self, key: str, watch: Callable[[Progress], None]) -> None:
        self.facts: dict[str, Any] = {}
        self.notes: list[str] = []
        self.seconds: dict[Stage, float] = {"training": 0.0, "predicting": 0.0}
        self._key = key
        self._watch = watch
        self._stage: Stage = "training"
        self._counted_until = time.perf_counter()

    @contextmanager
    def listening(self) -> Iterator[None]:
        """Receive the calls of `progress`, `record` and `note` that are made inside the block."""
        token = _current.set(self)
        self._counted_until = time.perf_counter()
        try:
            yield
        finally:
            self._count_time()
            _current.reset(token)

    def advance(self, stage: Stage, fraction: float) -> None:
        self._count_time()
        self._stage = stage
        self._watch(Progress(self._key, stage, fraction, self.seconds[stage]))

    def _count_time(self) -> None:
        """Add the time since the last call to the current stage."""
        now = time.perf_counter()
        self.seconds[self._stage] += now - self._counted_until
        self._counted_until = now


_current: ContextVar[Monitor | None] = ContextVar("monitor", default=None)


def progress(stage: Stage, fraction: float) -> None:
    """Say how much of "training" or "predicting" is done, from 0 to 1. Report 0 as a stage starts."""
    if monitor := _current.get():
        monitor.advance(stage, fraction)


def record(**facts: Any) -> None:
    """Keep JSON values with the cell, such as the device that trained it. Put no text of the dataset here."""
    if monitor := _current.get():
        monitor.facts.update(facts)


def note(message: str) -> None:
    """Keep a sentence with the cell, to be shown with its results. Put no text of the dataset here."""
    if monitor := _current.get():
        monitor.notes.append(message)
