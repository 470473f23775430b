"""Keeps an actor on each free share of the cluster, and gives each idle one the next cell."""

import os
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING, Any

import cloudpickle
import ray
from ray.exceptions import RayError, RayTaskError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

import subbench
from subbench import Example, Failure, Progress, Result, SubbenchError, Task
from subbench_ray.actor import Actor

if TYPE_CHECKING:
    from subbench_ray import Ray

_TRIES = 3
_SECONDS_BETWEEN_LOOKS = 1.0
_SECONDS_OF_PATIENCE = 30


@dataclass
class _Slot:
    """`call` is what the actor is busy with: `task`, or else starting. It is None while the actor is idle."""

    actor: Any
    call: Any
    task: Task | None = None
    report: Any = None


class Pool:
    def __init__(self, asked: "Ray", data: Mapping[str, Sequence[Example]], watch: Callable[[Progress], None]) -> None:
        self._most, self._watch, self._data = asked.workers, watch, ray.put(data)
        self._gpus = min(1, ray.cluster_resources().get("GPU", 0)) if asked.gpus is None else asked.gpus
        self._cpus = asked.cpus or int(os.environ.get("OMP_NUM_THREADS") or self._usual_cpus())
        self._slots: list[_Slot] = []
        self._files: dict[str, dict[str, Any]] = {}
        self._deaths: Counter[str] = Counter()
        self._room, self._looked, self._patience = 1, 0.0, time.monotonic() + _SECONDS_OF_PATIENCE

    def map(self, tasks: Iterator[Task]) -> Iterator[Result | Failure]:
        due: list[Task] = []
        try:
            while True:
                self._look()
                running = sum(slot.task is not None for slot in self._slots)
                due += islice(tasks, max(0, self._room - running - len(due)))
                if not due and not running:
                    return
                yield from self._give(due)
                self._resize(len(due))
                calls = [slot.call for slot in self._slots if slot.call]
                ready, _ = ray.wait(calls, timeout=_SECONDS_BETWEEN_LOOKS)
                for slot in [slot for slot in self._slots if slot.call in ready]:
                    yield from self._collect(slot, due)
        finally:
            self._dismiss(list(self._slots))

    def _usual_cpus(self) -> int:
        """Up to 4, and few enough for every node, every GPU and every worker that was asked for to have its share."""
        nodes = [has for node in _nodes() if (has := node["Resources"]).get("CPU")]
        shares = [has["CPU"] * (self._gpus / has["GPU"] if self._gpus and has.get("GPU") else 1) for has in nodes]
        return max(1, int(min(4, sum(has["CPU"] for has in nodes) / (self._most or 1) or 4, *shares)))

    def _fits(self, node: dict[str, Any]) -> int:
        has = node["Resources"]
        return int(min(has.get("CPU", 0) / self._cpus, has.get("GPU", 0) / self._gpus if self._gpus else float("inf")))

    def _look(self) -> None:
        """At how many cells the cluster has room for now, and at how far those that run are."""
        if time.monotonic() - self._looked < _SECONDS_BETWEEN_LOOKS:
            return
        self._looked = time.monotonic()
        self._room = self._most or sum(map(self._fits, _nodes())) or 1
        for slot in (slot for slot in self._slots if slot.task):
            self._patience = self._looked + _SECONDS_OF_PATIENCE
            if slot.report is None:
                slot.report = slot.actor.progress.remote()
            elif ray.wait([slot.report], timeout=0)[0]:
                try:
                    if progress := ray.get(slot.report):
                        self._watch(progress)
                    slot.report = slot.actor.progress.remote()
                except RayError:  # `_collect` meets the same death.
                    pass
        if self._looked > self._patience:
            subbench.announce(f"Waiting for a Ray node with {self._cpus} CPUs and {self._gpus:g} GPUs free.")
            self._patience = float("inf")

    def _resize(self, waiting: int) -> None:
        """An actor that no cell waits for gives its share back to the cluster."""
        spare = [slot for slot in self._slots if not slot.task]
        self._dismiss(spare[waiting:])
        for _ in range(waiting - len(spare)):
            maker: Any = ray.remote(Actor)
            actor = maker.options(num_cpus=self._cpus, num_gpus=self._gpus, max_concurrency=2).remote(
                self._data, self._cpus
            )
            self._slots.append(_Slot(actor, actor.progress.remote()))

    def _dismiss(self, slots: Sequence[_Slot]) -> None:
        if tidying := [slot.actor.tidy.remote() for slot in slots if slot.task or not slot.call]:
            ray.wait(tidying, num_returns=len(tidying), timeout=_SECONDS_BETWEEN_LOOKS)
        for slot in slots:
            ray.kill(slot.actor)
            self._slots.remove(slot)

    def _give(self, due: list[Task]) -> Iterator[Failure]:
        for task in (task for task in due if task.model_key not in self._files):
            self._check_nodes(task.needs)
            folder = getattr(task.model, "local_folder", None)
            # Not what `Trainer` leaves beside a model, which is larger than the model.
            files = (
                [file for file in folder.iterdir() if file.is_file() and file.suffix not in (".pt", ".pth")]
                if folder
                else []
            )
            self._files[task.model_key] = {file.name: ray.put(file.read_bytes()) for file in files}
        for slot in self._slots:
            while due and not slot.call:
                task = due.pop(0)
                try:
                    content = cloudpickle.dumps(task)
                except Exception as error:
                    yield Failure(task.key, f"The model can't be sent to a worker: {error}")
                else:
                    slot.task = task
                    slot.call = slot.actor.run.remote(task.model_key, task.needs, content, self._files[task.model_key])

    def _check_nodes(self, needs: Any) -> None:
        def fault(needs: Any, own: str) -> str:
            # Defined here, so that it travels as code to a node that lacks our packages.
            import importlib
            import socket

            for package in "subbench", own:
                try:
                    importlib.import_module(package)
                except ImportError as error:
                    name = package.replace("_", "-")
                    return f"A worker on {socket.gethostname()} lacks {name} ({error}). Install it there."
            try:
                importlib.import_module("subbench").check_needs(needs)
            except Exception as error:
                return str(error)
            return ""

        check: Any = ray.remote(fault)
        calls = [
            check.options(
                num_cpus=0, scheduling_strategy=NodeAffinitySchedulingStrategy(node["NodeID"], soft=True)
            ).remote(needs, __package__)
            for node in filter(self._fits, _nodes())
        ]
        for found in filter(None, ray.get(calls)):
            raise SubbenchError(found)

    def _collect(self, slot: _Slot, due: list[Task]) -> Iterator[Result | Failure]:
        call, task, slot.call, slot.task = slot.call, slot.task, None, None
        try:
            outcome = ray.get(call)
        except RayTaskError as error:
            if isinstance(error.cause, SubbenchError) or not task:
                raise SubbenchError(str(error.cause)) from error
            yield Failure(task.key, f"The model can't be sent to a worker: {error.cause}")
        except RayError as error:
            self._slots.remove(slot)
            ray.kill(slot.actor)
            self._deaths[key := task.key if task else ""] += 1
            said = f"{self._deaths[key]} workers died. The last: {str(error).strip().splitlines()[0]}"
            if task and self._deaths[key] < _TRIES:
                subbench.announce("A Ray worker was lost. Its cell runs again on another.")
                due.insert(0, task)
            elif task:
                yield Failure(task.key, f"On this cell, {said}")
            elif self._deaths[key] >= _TRIES * self._room:
                raise SubbenchError(f"As they started, {said}") from error
        else:
            del self._deaths[""]
            if task:
                yield outcome


def _nodes() -> list[dict[str, Any]]:
    return [node for node in ray.nodes() if node["Alive"]]
