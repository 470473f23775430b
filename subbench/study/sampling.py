"""Draws the sample that a row of the design trains on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import inf

from subbench.core.design import TrainingSet
from subbench.core.grouping import group_items
from subbench.study.example_set import ExampleSet
from subbench.study.matching import Strata

_ROUNDING_ERROR = 1e-9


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
    """Draws from the training examples, whose subdomains on one axis are `labels`.

    With `strata`, every subdomain is drawn to their common make-up.
    """

    def __init__(
        self, train: ExampleSet, labels: Sequence[str | None], seed: int, strata: Strata | None = None
    ) -> None:
        self._train = train
        self._labels = labels
        self._seed = seed
        self._strata = strata

    def draw_order(self, row: TrainingSet) -> list[int]:
        """Return the indices of the examples that the row can train on, in the order in which it draws them."""
        if not row.is_trained:
            return []
        parts = [(self._draw_subdomain(name), row.weights[name]) for name in sorted(row.weights)]
        if row.rest > _ROUNDING_ERROR:
            parts.append((self._draw_the_rest(row.weights), row.rest))
        return interleave(parts)

    def _draw_subdomain(self, subdomain: str) -> list[int]:
        order = self._orders_by_subdomain.get(subdomain, [])
        if self._strata is None:
            return order
        by_stratum = group_items(order, self._strata.partition.train.__getitem__)
        return interleave([(by_stratum.get(stratum, []), share) for stratum, share in self._strata.shares.items()])

    def _draw_the_rest(self, fixed: Mapping[str, float]) -> list[int]:
        """Draw from the subdomains that have no fixed share, in their natural proportions."""
        if self._strata is None:
            return [index for index in self._natural_order if self._labels[index] not in fixed]
        others = [name for name in self._strata.subdomains if name not in fixed]
        return interleave([(self._draw_subdomain(name), len(self._orders_by_subdomain[name])) for name in others])

    @cached_property
    def _natural_order(self) -> list[int]:
        """A shuffle of all the examples that are in a subdomain and can be trained on."""
        examples = self._train.examples
        return [index for index in self._train.shuffle(self._seed) if self._labels[index] and examples[index].trainable]

    @cached_property
    def _orders_by_subdomain(self) -> dict[str | None, list[int]]:
        return group_items(self._natural_order, self._labels.__getitem__)


def interleave(parts: Sequence[tuple[list[int], float]]) -> list[int]:
    """Merge orders so that every start of the result has each in proportion to its weight, as nearly as can be.

    This is Sainte-Laguë's method of sharing out seats: the n-th item of an order is due at (n - 1/2) / weight.
    The result ends where an order has no item left for its turn.
    """
    parts = [(order, weight) for order, weight in parts if weight > 0]
    if len(parts) == 1:
        return parts[0][0]
    turns = []
    end = inf, 0
    for number, (order, weight) in enumerate(parts):
        turns += [((position + 0.5) / weight, number, index) for position, index in enumerate(order)]
        end = min(end, ((len(order) + 0.5) / weight, number))
    return [index for due, number, index in sorted(turns) if (due, number) < end]
