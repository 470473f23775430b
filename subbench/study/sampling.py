"""Draws the sample that a row of the design trains on."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from subbench.core.design import TrainingSet
from subbench.study.example_set import ExampleSet


@dataclass(frozen=True)
class Sample:
    """The first `size` examples of an order, so that a larger sample holds every smaller one."""

    source: ExampleSet
    order: Sequence[int]
    size: int

    @cached_property
    def hash(self) -> str:
        return self.source.hash_selection(self.order[: self.size])


class Sampler:
    """Draws from the training examples, whose subdomains on one axis are `labels`."""

    def __init__(self, train: ExampleSet, labels: Sequence[str | None], seed: int) -> None:
        self._train = train
        self._labels = labels
        self._seed = seed

    def draw_order(self, row: TrainingSet) -> list[int]:
        """Return the indices of the examples that the row can train on, in the order in which it draws them."""
        if not row.is_trained:
            return []
        if not row.weights:
            return self._natural_order
        return [index for index in self._natural_order if self._labels[index] in row.weights]

    @cached_property
    def _natural_order(self) -> list[int]:
        """A shuffle of all the examples that are in a subdomain and can be trained on."""
        examples = self._train.examples
        return [index for index in self._train.shuffle(self._seed) if self._labels[index] and examples[index].trainable]
