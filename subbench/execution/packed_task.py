"""Packs a task for a worker in another process. Every executor that sends tasks does it in this way."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any

from subbench.core.contracts import Failure, Task
from subbench.core.errors import cause_of
from subbench.core.example import Example
from subbench.core.private_options import hide_private_values
from subbench.registry.worker_requirements import Requirements

Data = Mapping[str, Sequence[Example]]
"""Examples, by the hashes that tasks name."""


@dataclass(frozen=True)
class PackedTask:
    """A task that plain `pickle` can send. Reading it imports no plugin, so a worker can check its `needs` first."""

    key: str
    needs: Requirements
    model: bytes = field(repr=False)
    """The pickled model. It is apart from the rest, so that tasks which are stored together can share it."""
    rest: bytes = field(repr=False)
    """The task's other fields, and the examples that were packed with it."""

    def unpickle(self) -> tuple[Task, Data]:
        import pickle

        task_fields, data = pickle.loads(self.rest)
        return Task(model=pickle.loads(self.model), **task_fields), data


def pack_task(task: Task, data: Data | None = None, tests_sent: Collection[str] = ()) -> PackedTask | Failure:
    """Pack a task for `Worker.run_packed`, or return the cell's `Failure` if its model can't be pickled.

    With `data`, the task's sample goes along. So does its test set, unless the worker has it from an earlier task:
    `tests_sent` are the hashes of those.
    """
    import cloudpickle

    examples: dict[str, Sequence[Example]] = {}
    if data is not None:
        examples[task.sample] = data[task.sample]
        if task.test not in tests_sent:
            examples[task.test] = data[task.test]
    task_fields: dict[str, Any] = {declared.name: getattr(task, declared.name) for declared in fields(Task)}
    model = task_fields.pop("model")
    try:
        return PackedTask(task.key, task.needs, cloudpickle.dumps(model), cloudpickle.dumps((task_fields, examples)))
    except Exception as error:
        return Failure(task.key, hide_private_values(describe_send_error(error), model))


def describe_send_error(error: Exception) -> str:
    return f"The model can't be sent to a worker: {cause_of(error)}"
