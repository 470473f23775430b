"""The examples that a study's tasks name by hash."""

from array import array
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from subbench.core.example import Example
from subbench.study.cells import PlannedCell


class Selection(NamedTuple):
    """The first `size` examples in `order`, which holds indices into `examples`."""

    examples: Sequence[Example]
    order: Sequence[int]
    size: int

    def take(self) -> list[Example]:
        return [self.examples[index] for index in self.order[: self.size]]


class TaskData(Mapping[str, Sequence[Example]]):
    """A sample is listed only when it is asked for. Pickled, this holds each example once, however many samples do."""

    def __init__(self, selections: Mapping[str, Selection]) -> None:
        self._selections = selections

    @classmethod
    def for_cells(cls, cells: Sequence[PlannedCell]) -> "TaskData":
        selections = {}
        for cell in cells:
            selections[cell.task.sample] = Selection(cell.sample.source.examples, cell.sample.order, cell.sample.size)
        for cell in cells:
            selections[cell.task.test] = Selection(cell.test.examples, range(len(cell.test)), len(cell.test))
        return cls(selections)

    def distinct_examples(self) -> list[Example]:
        largest = self._largest_by_order().values()
        return list({id(example): example for selection in largest for example in selection.take()}.values())

    def __getitem__(self, key: str) -> Sequence[Example]:
        return self._selections[key].take()

    def __iter__(self) -> Iterator[str]:
        return iter(self._selections)

    def __len__(self) -> int:
        return len(self._selections)

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle only the examples that are used, with orders that point into those."""
        examples = self.distinct_examples()
        index_of = {id(example): index for index, example in enumerate(examples)}
        orders = {
            order_id: array("i", [index_of[id(example)] for example in selection.take()])
            for order_id, selection in self._largest_by_order().items()
        }
        selections = {
            key: Selection(examples, orders[id(selection.order)], selection.size)
            for key, selection in self._selections.items()
        }
        return TaskData, (selections,)

    def _largest_by_order(self) -> dict[int, Selection]:
        """Samples of one order nest, so its largest holds all the others. The keys are the orders' `id`."""
        by_size = sorted(self._selections.values(), key=lambda selection: selection.size)
        return {id(selection.order): selection for selection in by_size}
