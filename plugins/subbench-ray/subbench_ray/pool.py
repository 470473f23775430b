"""Keeps an actor on each free share of the cluster, and gives each idle one the next cell."""

import time
from collections import Counter, deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from math import inf
from pathlib import Path
from typing import Any

import ray
from ray.exceptions import RayError, RayTaskError

import subbench
from subbench import Example, Failure, Progress, Result, SubbenchError, Task
from subbench_ray.actor import Actor
from subbench_ray.nodes import Share, check_nodes

_TRIES = 3
_SECONDS_BETWEEN_POLLS = 1.0
_SECONDS_BEFORE_NOTICE = 30
"""If no cell has been running for this long, the user is told what we are waiting for."""


@dataclass
class _Slot:
    """An actor and what it is doing. Its `call` trains `task`, or else only ends once the actor has started."""

    actor: Any
    call: Any
    task: Task | None = None
    progress_call: Any = None

    @property
    def is_idle(self) -> bool:
        return self.call is None

    @property
    def is_starting(self) -> bool:
        return self.call is not None and self.task is None


class ActorPool:
    """Trains cells on actors that each hold one `share` of a node."""

    def __init__(
        self,
        share: Share,
        most_workers: int | None,
        data: Mapping[str, Sequence[Example]],
        watch: Callable[[Progress], None],
    ) -> None:
        self._share = share
        self._most_workers = most_workers
        self._data = ray.put(data)
        self._watch = watch
        self._slots: list[_Slot] = []
        self._waiting: deque[Task] = deque()
        self._capacity = 1
        self._files_by_model: dict[str, dict[str, Any]] = {}
        self._deaths_by_cell: Counter[str] = Counter()
        self._deaths_at_start = 0
        self._last_poll = 0.0
        self._notice_time = time.monotonic() + _SECONDS_BEFORE_NOTICE

    def map(self, tasks: Iterator[Task]) -> Iterator[Result | Failure]:
        """Yield each task's result as it comes. A task is drawn only when the cluster has room for it."""
        try:
            while True:
                self._poll_cluster()
                running = sum(slot.task is not None for slot in self._slots)
                self._waiting += islice(tasks, max(0, self._capacity - running - len(self._waiting)))
                if not self._waiting and not running:
                    return
                self._prepare_new_models()
                yield from self._hand_out()
                self._resize()
                for slot in self._wait_for_calls():
                    if result := self._finish_call(slot):
                        yield result
        finally:
            self._stop_actors(list(self._slots))

    def _poll_cluster(self) -> None:
        """Ask how many cells the cluster has room for now, and how far those that run have got."""
        now = time.monotonic()
        if now - self._last_poll < _SECONDS_BETWEEN_POLLS:
            return
        self._last_poll = now
        self._capacity = self._most_workers or self._share.count_on_cluster() or 1
        for slot in self._slots:
            if slot.task:
                self._notice_time = now + _SECONDS_BEFORE_NOTICE
                self._poll_progress(slot)
        if now > self._notice_time:
            subbench.announce(
                f"Waiting for a Ray node with {self._share.cpus} CPUs and {self._share.gpus:g} GPUs free."
            )
            self._notice_time = inf

    def _poll_progress(self, slot: _Slot) -> None:
        """Pass on the actor's last answer, if that has come, and ask it again. This never waits."""
        if slot.progress_call is None:
            slot.progress_call = slot.actor.progress.remote()
            return
        answered, _ = ray.wait([slot.progress_call], timeout=0)
        if answered:
            with suppress(RayError):  # `_finish_call` meets the same death.
                if progress := ray.get(slot.progress_call):
                    self._watch(progress)
                slot.progress_call = slot.actor.progress.remote()

    def _prepare_new_models(self) -> None:
        """Before a model's first cell, check the nodes and put the model's files into the object store."""
        for task in self._waiting:
            if task.model_key not in self._files_by_model:
                check_nodes(task.needs, self._share)
                folder = subbench.with_defaults(task.model, subbench.ModelDefaults).local_folder
                self._files_by_model[task.model_key] = _upload_files(folder) if folder else {}

    def _hand_out(self) -> Iterator[Failure]:
        """Give each idle actor a waiting task, and yield a failure for any that can't be sent."""
        for slot in self._slots:
            while self._waiting and slot.is_idle:
                task = self._waiting.popleft()
                packed = subbench.pack_task(task)
                if isinstance(packed, Failure):
                    yield packed
                else:
                    slot.task = task
                    slot.call = slot.actor.run.remote(packed, task.model_key, self._files_by_model[task.model_key])

    def _resize(self) -> None:
        """Keep one spare actor for each waiting task. Any other gives its share back to the cluster."""
        spare = [slot for slot in self._slots if not slot.task]
        self._stop_actors(spare[len(self._waiting) :])
        for _ in range(len(self._waiting) - len(spare)):
            self._start_actor()

    def _start_actor(self) -> None:
        remote_class: Any = ray.remote(Actor)
        # The second thread answers `progress` while the first trains.
        sized_class = remote_class.options(num_cpus=self._share.cpus, num_gpus=self._share.gpus, max_concurrency=2)
        actor = sized_class.remote(self._data, self._share.cpus)
        self._slots.append(_Slot(actor, call=actor.progress.remote()))

    def _stop_actors(self, slots: Sequence[_Slot]) -> None:
        cleanups = [slot.actor.remove_model_folders.remote() for slot in slots if not slot.is_starting]
        if cleanups:
            ray.wait(cleanups, num_returns=len(cleanups), timeout=_SECONDS_BETWEEN_POLLS)
        for slot in slots:
            self._kill_actor(slot)

    def _kill_actor(self, slot: _Slot) -> None:
        ray.kill(slot.actor)
        self._slots.remove(slot)

    def _wait_for_calls(self) -> list[_Slot]:
        """Wait until a call has ended or the next poll is due, and return the slots whose calls have ended."""
        calls = [slot.call for slot in self._slots if not slot.is_idle]
        ended, _ = ray.wait(calls, timeout=_SECONDS_BETWEEN_POLLS)
        return [slot for slot in self._slots if slot.call in ended]

    def _finish_call(self, slot: _Slot) -> Result | Failure | None:
        """Make the slot idle, and return its cell's result if the call ended with one."""
        call = slot.call
        task = slot.task
        slot.call = None
        slot.task = None
        try:
            result: Result | Failure = ray.get(call)
        except RayTaskError as error:
            # A node that joined after the others were checked raises `SubbenchError` if it lacks something.
            if isinstance(error.cause, SubbenchError) or not task:
                raise SubbenchError(str(error.cause)) from error
            return Failure(task.key, f"The model can't be sent to a worker: {error.cause}")
        except RayError as error:
            self._kill_actor(slot)
            if task:
                return self._retry_or_fail(task, error)
            self._count_death_at_start(error)
            return None
        self._deaths_at_start = 0
        return result if task else None

    def _retry_or_fail(self, task: Task, death: RayError) -> Failure | None:
        self._deaths_by_cell[task.key] += 1
        deaths = self._deaths_by_cell[task.key]
        if deaths >= _TRIES:
            return Failure(task.key, f"On this cell, {_describe_deaths(deaths, death)}")
        subbench.announce("A Ray worker was lost. Its cell runs again on another.")
        self._waiting.appendleft(task)
        return None

    def _count_death_at_start(self, death: RayError) -> None:
        self._deaths_at_start += 1
        if self._deaths_at_start >= _TRIES * self._capacity:
            raise SubbenchError(f"As they started, {_describe_deaths(self._deaths_at_start, death)}") from death


def _describe_deaths(count: int, last: RayError) -> str:
    return f"{count} workers died. The last: {str(last).strip().splitlines()[0]}"


def _upload_files(folder: Path) -> dict[str, Any]:
    """Put a model's files into the object store, and return their references by name."""
    # What `Trainer` leaves beside a model is larger than the model, and no use here.
    files = [path for path in folder.iterdir() if path.is_file() and path.suffix not in (".pt", ".pth")]
    return {file.name: ray.put(file.read_bytes()) for file in files}
