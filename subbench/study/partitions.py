"""Fits an axis and sorts the examples into its subdomains."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import reduce
from itertools import product
from math import prod
from typing import Any

from subbench.core.contracts import ALL, MIXED, Axis, FittedAxis
from subbench.core.errors import SubbenchError
from subbench.core.example import Example
from subbench.core.hashing import digest
from subbench.core.specs import spec_of
from subbench.registry.identity.component import component_identity
from subbench.registry.plugin_errors import component_errors, describe_component, is_built_in
from subbench.registry.registry import Registry
from subbench.store.confined_folder import Damaged
from subbench.store.records import Partition
from subbench.store.store import Store
from subbench.study.sampling import ExampleSet, with_extras
from subbench.study.splits import Splits


@dataclass(frozen=True)
class CrossedAxis:
    """What one `--axis` asks for: one axis, or several whose subdomains are combined."""

    axes: tuple[Axis, ...]

    @property
    def name(self) -> str:
        return "+".join(map(spec_of, self.axes))


def resolve_axis(registry: Registry, wanted: object) -> CrossedAxis:
    sides = re.split(r"\+(?=\s*[^\W\d])", wanted) if isinstance(wanted, str) else [wanted]
    return CrossedAxis(tuple(registry.resolve("axis", side) for side in sides))


@dataclass(frozen=True)
class PendingPartition:
    """An axis that is slow to fit, in a dry run. `subdomains` is 0 if it doesn't say how many it has."""

    subdomains: int


class Partitioner:
    """`fits` are the partitions of slow axes, by fingerprint, for a store to keep."""

    def __init__(self, store: Store | None = None, *, dry_run: bool = False, test_only: bool = False) -> None:
        self.fits: dict[str, Partition] = {}
        self._store, self._dry_run, self._test_only = store, dry_run, test_only

    def partition(self, wanted: CrossedAxis, splits: Splits, test: ExampleSet) -> Partition | PendingPartition:
        """`test` is the test split, or a sample of it."""
        sides = [self._one(axis, splits, test) for axis in wanted.axes]
        fitted = [side for side in sides if isinstance(side, Partition)]
        if len(fitted) == len(sides):
            return reduce(cross_partitions, fitted)
        return PendingPartition(
            prod(len(side.rules) if isinstance(side, Partition) else side.subdomains for side in sides)
        )

    def fitted(self, wanted: CrossedAxis, splits: Splits) -> Partition:
        """For the whole test split, outside a dry run."""
        partition = self.partition(wanted, splits, splits.test)
        assert isinstance(partition, Partition)
        return partition

    def _one(self, axis: Any, splits: Splits, test: ExampleSet) -> Partition | PendingPartition:
        with component_errors("axis", axis):
            if not hasattr(axis, "fingerprint"):
                return self._fit(axis, splits, test)
            data = splits.train.hash, splits.test.hash, test.hash, self._test_only
            key = digest(axis.name, component_identity("axis", axis, axis.fingerprint()), data)
            if not is_built_in(axis):
                key = with_extras(key, splits.train.extras_hash, splits.test.extras_hash)
            if known := self.fits.get(key) or self._stored(key):
                return known
            if self._dry_run and not getattr(axis, "ready", lambda _: False)([*splits.train.given, *test.given]):
                return PendingPartition(len(getattr(axis, "subdomains", ())))
            return self.fits.setdefault(key, self._fit(axis, splits, test))

    def _stored(self, key: str) -> Partition | None:
        with suppress(Damaged):  # It is fitted again, and `run` names the damage as it mends it.
            return self._store.fit(key) if self._store else None
        return None

    def _fit(self, axis: Axis, splits: Splits, test: ExampleSet) -> Partition:
        # A quantile doesn't depend on the order of examples, and ordering them would take most of `eval`'s time.
        train = splits.train.given if getattr(axis, "unordered", False) else splits.train.examples
        fitted = axis.fit(train or splits.test.examples)
        # An axis may be its own fitted form, so the training split is done with before it is fitted again.
        rules = rules_of(axis, fitted)
        train_labels = [] if self._test_only or not train else assign_labels(axis, fitted, splits.train.examples)
        for_test = axis.fit(splits.test.examples) if train and splits.fit_on_test else fitted
        test_rules = rules_of(axis, for_test)
        if list(rules) != list(test_rules):
            raise SubbenchError(
                f"The axis '{axis.name}' finds {len(rules)} subdomains in the training split, and {len(test_rules)} "
                "that differ in the test split's language. Ask for fewer bins=, or give edges=."
            )
        test_labels = assign_labels(axis, for_test, test.examples)
        notes = [note for side in (fitted, for_test) for note in getattr(side, "notes", ())]
        if splits.fit_on_test and getattr(axis, "learns_rules", True):
            notes.append(f"The test split's subdomains are fitted on that split itself, as {splits.fit_on_test}.")
        return Partition(test.hash, rules, test_rules, train_labels, test_labels, list(dict.fromkeys(notes)))


def cross_partitions(first: Partition, second: Partition) -> Partition:
    def rules(one: dict[str, str], other: dict[str, str]) -> dict[str, str]:
        return {f"{a}+{b}": f"{one[a]}; {other[b]}" for a, b in product(one, other)}

    def labels(one: Sequence[str | None], other: Sequence[str | None]) -> list[str | None]:
        return [f"{a}+{b}" if a and b else None for a, b in zip(one, other, strict=True)]

    return Partition(
        first.test_set,
        rules(first.rules, second.rules),
        rules(first.test_rules, second.test_rules),
        labels(first.train, second.train),
        labels(first.test, second.test),
        list(dict.fromkeys(first.notes + second.notes)),
    )


def rules_of(axis: Axis, fitted: FittedAxis) -> dict[str, str]:
    for name in fitted.rules:
        if not isinstance(name, str) or name in (ALL, MIXED, ""):
            raise SubbenchError(
                f"{describe_component('axis', axis)} has a subdomain named {name!r}. "
                f"Use text other than '{ALL}' and '{MIXED}'."
            )
    return dict(fitted.rules)


def assign_labels(axis: Axis, fitted: FittedAxis, examples: Sequence[Example]) -> list[str | None]:
    labels = list(fitted.assign(examples))
    if len(labels) != len(examples):
        raise SubbenchError(
            f"{describe_component('axis', axis)} gave {len(labels):,} subdomains for {len(examples):,} examples."
        )
    for stranger in set(labels) - {None, *fitted.rules}:
        raise SubbenchError(f"{describe_component('axis', axis)} assigned {stranger!r}, which is not among its rules.")
    return labels
