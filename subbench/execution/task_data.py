"""The examples that a study's tasks name by hash."""

from array import array
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from subbench.core.example import Example
from subbench.study.plan import PlannedCell

Span = tuple[Sequence[Example], Sequence[int], int]
"""Examples, an order of them, and how many of that order to take."""


class TaskData(Mapping[str, Sequence[Example]]):
    """A sample is listed only when it is asked for. Pickled, it holds each example once, however many samples do."""

    def __init__(self, spans: Mapping[str, Span]) -> None:
        self._spans = spans

    @classmethod
    def of(cls, jobs: Sequence[PlannedCell]) -> "TaskData":
        spans: dict[str, Span] = {j.task.sample: (j.sample.pool.examples, j.sample.order, j.sample.size) for j in jobs}
        return cls(spans | {job.task.test: (job.test.examples, range(len(job.test)), len(job.test)) for job in jobs})

    def distinct(self) -> list[Example]:
        spans = self._largest().values()
        return list({id(examples[i]): examples[i] for examples, order, size in spans for i in order[:size]}.values())

    def __getitem__(self, key: str) -> Sequence[Example]:
        examples, order, size = self._spans[key]
        return [examples[index] for index in order[:size]]

    def __iter__(self) -> Iterator[str]:
        return iter(self._spans)

    def __len__(self) -> int:
        return len(self._spans)

    def __reduce__(self) -> tuple[Any, ...]:
        distinct = self.distinct()
        number = {id(example): at for at, example in enumerate(distinct)}
        orders = {
            key: array("i", [number[id(examples[index])] for index in order[:size]])
            for key, (examples, order, size) in self._largest().items()
        }
        return TaskData, ({key: (distinct, orders[id(order)], size) for key, (_, order, size) in self._spans.items()},)

    def _largest(self) -> dict[int, Span]:
        """By the `id` of its order. Samples of one order nest, so its largest holds all the others."""
        return {id(span[1]): span for span in sorted(self._spans.values(), key=lambda span: span[2])}
