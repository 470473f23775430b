"""Trains cells on this machine."""

import os
import signal
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection, wait
from typing import Any

from subbench.core.contracts import Failure, Result, Task
from subbench.core.errors import cause
from subbench.core.example import Example
from subbench.core.monitor import Progress
from subbench.core.options import option
from subbench.study.worker import Worker

Data = Mapping[str, Sequence[Example]]


@dataclass(frozen=True)
class Local:
    """This machine: in this process, or with --workers in several."""

    name: str = "local"
    workers: int = option(1, "Cells to train at once.", ge=1)

    def map(self, tasks: Sequence[Task], data: Data, watch: Callable[[Progress], None]) -> Iterator[Result | Failure]:
        if self.workers == 1:
            worker = Worker()
            return (worker.run(task, data, watch) for task in tasks)
        return _in_processes(deque(tasks), data, watch, min(self.workers, len(tasks)))


def _in_processes(
    queue: deque[Task], data: Data, watch: Callable[[Progress], None], workers: int
) -> Iterator[Result | Failure]:
    from loky import cpu_count

    threads = os.environ.get("OMP_NUM_THREADS") or str(max(1, cpu_count(only_physical_cores=True) // workers))
    children: list[_Child] = []
    try:
        while queue or any(child.task for child in children):
            # All are started before any is sent a task, which waits for it to wake.
            children += [_Child(threads) for _ in range(workers - len(children) if queue else 0)]
            for child in children:
                if queue and not child.task:
                    child.give(queue.popleft(), data)
            ready = wait([child.pipe for child in children if child.task])
            for child in [child for child in children if child.pipe in ready]:
                message = child.receive()
                if child.pipe.closed:
                    children.remove(child)
                if isinstance(message, Progress):
                    watch(message)
                else:
                    yield message
    finally:
        for child in children:
            child.stop()


class _Child:
    """A worker in a process of its own. Unlike a pool's, its death costs only the cell that it held."""

    def __init__(self, threads: str) -> None:
        from loky.backend import get_context

        context = get_context("loky")  # It doesn't import the user's script again, so that needs no guard.
        self.pipe, theirs = context.Pipe()
        self.task: Task | None = None
        self._tests: set[str] = set()
        self._process = context.Process(target=_serve, args=(theirs,), env={"OMP_NUM_THREADS": threads})
        self._process.start()
        theirs.close()

    def give(self, task: Task, data: Data) -> None:
        import cloudpickle

        needed = {key: data[key] for key in {task.sample} | ({task.test} - self._tests)}
        message = cloudpickle.dumps((task, needed))
        self.task = task
        self._tests.add(task.test)
        with suppress(OSError):  # `receive` reports a death.
            self.pipe.send((task.key, message))

    def receive(self) -> Progress | Result | Failure:
        assert self.task
        try:
            message: Progress | Result | Failure = self.pipe.recv()
        except (EOFError, OSError):
            self.stop()
            advice = "If memory ran out, use fewer --workers."
            message = Failure(self.task.key, f"Its worker died, with exit code {self._process.exitcode}. {advice}")
        if not isinstance(message, Progress):
            self.task = None
        return message

    def stop(self) -> None:
        self.pipe.close()
        self._process.terminate()
        self._process.join()


def _serve(pipe: "Connection[Any, Any]") -> None:
    import cloudpickle

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # On Ctrl-C the driver stops us.
    worker = Worker()
    with suppress(EOFError, OSError):  # The driver has gone.
        while True:
            key, message = pipe.recv()
            try:
                task, data = cloudpickle.loads(message)
            except Exception as error:
                pipe.send(Failure(key, f"The model can't be sent to a worker: {cause(error)}"))
            else:
                pipe.send(worker.run(task, data, pipe.send))
