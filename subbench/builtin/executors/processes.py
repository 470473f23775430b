"""Workers in processes of their own."""

import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice
from multiprocessing.connection import Connection, wait
from typing import Any

from subbench.builtin.executors.gpus import visible_gpus
from subbench.core.contracts import Failure, Result, Task
from subbench.core.errors import cause_of
from subbench.core.monitor import Progress
from subbench.core.output_streams import forgiving_streams
from subbench.execution.worker import Data, Worker, to_send
from subbench.registry.worker_requirements import check_needs


def _environments(workers: int) -> list[dict[str, str]]:
    """Each worker's share of the cores, and its GPU. With more workers than GPUs, they share those evenly."""
    from loky import cpu_count

    threads = os.environ.get("OMP_NUM_THREADS") or str(max(1, cpu_count(only_physical_cores=True) // workers))
    gpus = visible_gpus()
    return [
        {"OMP_NUM_THREADS": threads, "RAYON_NUM_THREADS": threads}
        | ({"CUDA_VISIBLE_DEVICES": gpus[number % len(gpus)]} if gpus else {})
        for number in range(workers)
    ]


def in_processes(
    tasks: Iterator[Task], data: Data, watch: Callable[[Progress], None], workers: int
) -> Iterator[Result | Failure]:
    due = list(islice(tasks, workers))
    places, children = _environments(len(due)), list[_Child]()
    try:
        while due or any(child.task for child in children):
            # All are started before any is sent a task, which waits for it to wake.
            while sum(not child.task for child in children) < len(due):
                children.append(_Child(places.pop(0)))
            for child in (child for child in children if due and not child.task):
                if failure := child.give(due.pop(0), data):
                    yield failure
            busy = [child for child in children if child.task]
            ready = wait([child.pipe for child in busy], timeout=1) if busy else []
            for child in (child for child in busy if child.pipe in ready or not child.alive):
                message = child.receive()
                if child.pipe.closed:
                    children.remove(child)
                    places.append(child.environment)
                if isinstance(message, Progress):
                    watch(message)
                else:
                    yield message
            due += islice(tasks, len(places) + sum(not child.task for child in children) - len(due))
    finally:
        for child in children:
            child.stop()


class _Child:
    """A worker in a process of its own. Unlike a pool's, its death costs only the cell that it held."""

    def __init__(self, environment: dict[str, str]) -> None:
        from loky.backend import get_context

        context = get_context("loky")  # It doesn't import the user's script again, so that needs no guard.
        self.pipe, theirs = context.Pipe()
        self.environment = environment
        self.task: Task | None = None
        self._tests: set[str] = set()
        self._process = context.Process(target=_serve, args=(theirs,), env=environment)
        self._process.start()
        theirs.close()

    @property
    def alive(self) -> bool:
        return bool(self._process.is_alive())

    def give(self, task: Task, data: Data) -> Failure | None:
        import cloudpickle

        needed = to_send(task, data, self._tests)
        try:
            message = cloudpickle.dumps((task, needed))
        except Exception as error:
            return _unsent(task.key, error)
        self.task = task
        self._tests.add(task.test)
        with suppress(OSError):  # `receive` reports a death.
            self.pipe.send((task.key, task.needs, message))
        return None

    def receive(self) -> Progress | Result | Failure:
        assert self.task
        try:
            if not self.pipe.poll():  # It is dead, and a process that it started holds the pipe open.
                raise EOFError
            message: Progress | Result | Failure = self.pipe.recv()
        except (EOFError, OSError):
            self._process.join(1)  # For its own exit code.
            self.stop()
            advice = "If memory ran out, use fewer --workers."
            message = Failure(self.task.key, f"Its worker died, with exit code {self._process.exitcode}. {advice}")
        if isinstance(message, Failure):  # It may not have got as far as the test set.
            self._tests.clear()
        if not isinstance(message, Progress):
            self.task = None
        return message

    def stop(self) -> None:
        self.pipe.close()
        self._process.terminate()
        self._process.join()


def _unsent(key: str, error: Exception) -> Failure:
    return Failure(key, f"The model can't be sent to a worker: {cause_of(error)}")


def _exit_with(driver: int) -> None:
    """A driver that is killed can't stop its workers, which would hold their GPUs until their cells end."""
    while os.getppid() == driver:
        time.sleep(0.5)
    os._exit(1)


def _serve(pipe: "Connection[Any, Any]") -> None:
    import cloudpickle

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # On Ctrl-C the driver stops us.
    os.dup2(2, 1)  # The driver's stdout is for results.
    threading.Thread(target=_exit_with, args=(os.getppid(),), daemon=True).start()
    worker, checked = Worker(), None
    with forgiving_streams(), suppress(EOFError, OSError):  # The driver has gone.
        while True:
            key, needs, message = pipe.recv()
            try:
                if needs != checked:  # The plugin may have been edited since the study began.
                    check_needs(needs)
                    checked = needs
                task, data = cloudpickle.loads(message)
            except Exception as error:
                pipe.send(_unsent(key, error))
            else:
                pipe.send(worker.run(task, data, pipe.send))
