"""Trains cells in several worker processes on this machine."""

import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice
from multiprocessing.connection import Connection, wait
from typing import Any

from subbench.core.contracts import Failure, Result, Task
from subbench.core.errors import SubbenchError
from subbench.core.monitor import Progress
from subbench.core.output_streams import STDERR, STDOUT, forgiving_streams
from subbench.execution.gpus import visible_gpus
from subbench.execution.packed_task import Data, describe_send_error, pack_task
from subbench.execution.worker import Worker, find_next_sample


def train_in_processes(
    tasks: Iterator[Task], data: Data, watch: Callable[[Progress], None], workers: int, looks_ahead: bool
) -> Iterator[Result | Failure]:
    """Yield each task's result as it comes.

    A task is drawn only when there is a worker for it. With `looks_ahead`, each worker's next task is drawn too.
    """
    waiting = deque(islice(tasks, workers))
    pool = _ProcessPool(size=len(waiting))
    most_drawn = 2 * pool.size if looks_ahead else pool.size
    try:
        while True:
            waiting += islice(tasks, most_drawn - len(pool.busy) - len(waiting))
            if not waiting and not pool.busy:
                return
            yield from pool.hand_out(waiting, data)
            for message in pool.receive():
                if isinstance(message, Progress):
                    watch(message)
                else:
                    yield message
    finally:
        pool.stop()


class _ProcessPool:
    """Keeps up to `size` workers. Unlike in the standard pools, a worker's death costs only the cell that it held."""

    def __init__(self, size: int) -> None:
        self.size = size
        self._processes: list[_WorkerProcess] = []
        self._free_environments = _share_hardware(size)

    @property
    def busy(self) -> list["_WorkerProcess"]:
        return [process for process in self._processes if process.task]

    @property
    def idle(self) -> list["_WorkerProcess"]:
        return [process for process in self._processes if not process.task]

    def hand_out(self, waiting: deque[Task], data: Data) -> Iterator[Failure]:
        """Send each free worker a waiting task, and yield a failure for any that can't be sent."""
        # All are started before any is sent a task, since sending waits for the worker to wake.
        while self._free_environments and len(self.idle) < len(waiting):
            self._processes.append(_WorkerProcess(self._free_environments.pop(0)))
        assignments = [(process, self._take_task(process, waiting)) for process in self.idle[: len(waiting)]]
        for process, task in assignments:
            process.next_task = self._find_unexpected_task(waiting)
            if failure := process.send(task, data):
                yield failure

    def _take_task(self, process: "_WorkerProcess", waiting: deque[Task]) -> Task:
        """Prefer the task that this worker expects. At the end it takes one that another expects, and doesn't idle."""
        task = process.next_task
        if task is None or task not in waiting:
            task = self._find_unexpected_task(waiting) or waiting[0]
        waiting.remove(task)
        return task

    def _find_unexpected_task(self, waiting: deque[Task]) -> Task | None:
        expected_keys = {process.next_task.key for process in self._processes if process.next_task}
        return next((task for task in waiting if task.key not in expected_keys), None)

    def receive(self) -> Iterator[Progress | Result | Failure]:
        """Wait up to a second, and yield one message for each worker that has written or died."""
        busy = self.busy
        if not busy:
            return
        readable = wait([process.pipe for process in busy], timeout=1)
        for process in busy:
            if process.pipe in readable or not process.is_alive:
                message = process.receive()
                if process.pipe.closed:
                    self._processes.remove(process)
                    self._free_environments.append(process.environment)
                yield message

    def stop(self) -> None:
        for process in self._processes:
            process.stop()


def _share_hardware(workers: int) -> list[dict[str, str]]:
    """Return each worker's environment, with its share of the cores and its GPU. Workers share the GPUs evenly."""
    from loky import cpu_count

    cores_each = max(1, cpu_count(only_physical_cores=True) // workers)
    threads = os.environ.get("OMP_NUM_THREADS") or str(cores_each)
    gpus = visible_gpus()
    environments = []
    for number in range(workers):
        environment = {"OMP_NUM_THREADS": threads, "RAYON_NUM_THREADS": threads}
        if gpus:
            environment |= gpus[number % len(gpus)].environment
        environments.append(environment)
    return environments


class _WorkerProcess:
    """The driver's end of a worker that has a process of its own. `task` is the one that it is training."""

    def __init__(self, environment: dict[str, str]) -> None:
        from loky.backend import get_context

        context = get_context("loky")  # It doesn't import the user's script again, so that needs no guard.
        self.pipe, worker_end = context.Pipe()
        self.environment = environment
        self.task: Task | None = None
        self.next_task: Task | None = None
        """The task that it is told to expect after `task`."""
        self._tests_sent: set[str] = set()
        self._process = context.Process(target=_serve_driver, args=(worker_end,), env=environment)
        self._process.start()
        worker_end.close()

    @property
    def is_alive(self) -> bool:
        return bool(self._process.is_alive())

    def send(self, task: Task, data: Data) -> Failure | None:
        packed = pack_task(task, data, self._tests_sent)
        if isinstance(packed, Failure):
            return packed
        self.task = task
        self._tests_sent.add(task.test)
        with suppress(OSError):  # `receive` reports a death.
            self.pipe.send((packed, find_next_sample(self.next_task, data)))
        return None

    def receive(self) -> Progress | Result | Failure:
        """Return the worker's next message. If it has died, close its pipe and return a failure for its cell."""
        message = self._read_pipe() or self._report_death()
        if isinstance(message, Failure):  # It may not have got as far as the test set.
            self._tests_sent.clear()
        if not isinstance(message, Progress):
            self.task = None
        return message

    def stop(self) -> None:
        self.pipe.close()
        self._process.terminate()
        self._process.join()

    def _read_pipe(self) -> Progress | Result | Failure | None:
        with suppress(EOFError, OSError):
            if self.pipe.poll():  # If not, it is dead, and a process that it started holds the pipe open.
                message: Progress | Result | Failure = self.pipe.recv()
                return message
        return None

    def _report_death(self) -> Failure:
        assert self.task
        self._process.join(1)  # Let it end by itself, so that the exit code is its own.
        self.stop()
        advice = "If memory ran out, use fewer --workers."
        return Failure(self.task.key, f"Its worker died, with exit code {self._process.exitcode}. {advice}")


def _serve_driver(pipe: "Connection[Any, Any]") -> None:
    """Run in the worker's process, and train each task that arrives."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # On Ctrl-C the driver stops us.
    os.dup2(STDERR, STDOUT)  # The driver's stdout is for results.
    threading.Thread(target=_exit_with_driver, args=(os.getppid(),), daemon=True).start()
    worker = Worker()
    with forgiving_streams(), suppress(EOFError, OSError):  # The driver has gone.
        while True:
            packed, worker.next_sample = pipe.recv()
            try:
                result = worker.run_packed(packed, watch=pipe.send)
            except SubbenchError as error:  # Its plugin was edited since the study began. Other models go on.
                result = Failure(packed.key, describe_send_error(error))
            pipe.send(result)


def _exit_with_driver(driver_pid: int) -> None:
    """A driver that is killed can't stop its workers, which would hold their GPUs until their cells end."""
    while os.getppid() == driver_pid:
        time.sleep(0.5)
    os._exit(1)
