"""Fits an axis and sorts the examples into its subdomains."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import reduce
from itertools import product
from math import prod

from subbench.core.contracts import Axis, FittedAxis
from subbench.core.design import ALL, CONTROL
from subbench.core.errors import SubbenchError
from subbench.core.example import Example
from subbench.core.function_components import wrap_function
from subbench.core.hashing import digest
from subbench.core.optional_members import AxisDefaults, FittedAxisDefaults, defines, with_defaults
from subbench.core.sequences import unique
from subbench.core.specs import spec_of, split_crossing
from subbench.registry.identity.component import component_identity
from subbench.registry.plugin_errors import component_errors, describe_component, is_built_in
from subbench.registry.registry import Registry
from subbench.store.confined_folder import Damaged
from subbench.store.records import Partition
from subbench.store.store import Store
from subbench.study.example_set import ExampleSet, extend_key
from subbench.study.splits import Splits


@dataclass(frozen=True)
class CrossedAxis:
    """What one `--axis` asks for: one axis, or several whose subdomains are combined."""

    factors: tuple[Axis, ...]

    @property
    def name(self) -> str:
        return "+".join(map(spec_of, self.factors))


def resolve_axis(registry: Registry, spec: object) -> CrossedAxis:
    """Look up a spec such as `answer_length+random`. From Python, it may be the axis itself."""
    factors = split_crossing(spec) if isinstance(spec, str) else [wrap_function("axis", spec)]
    return CrossedAxis(tuple(registry.resolve("axis", factor) for factor in factors))


@dataclass(frozen=True)
class PartitionedAxis:
    """An axis with its partition. `levels` gives each subdomain's part on each of the axis's factors."""

    name: str
    partition: Partition
    levels: Mapping[str, dict[str, str]]


@dataclass(frozen=True)
class PendingAxis:
    """An axis that a dry run leaves unfitted, because it is slow. `subdomain_count` is 0 if it is not known."""

    name: str
    subdomain_count: int


def no_axis(test: ExampleSet) -> PartitionedAxis:
    """Stand in for the axis of an `eval` that has none: no example is in a subdomain."""
    return PartitionedAxis("", Partition(test.hash, {}, {}, [], [None] * len(test), []), {})


class Partitioner:
    """Partitions examples, and reuses what slow axes gave before.

    `fits` are the partitions of the slow axes that it has fitted, by fingerprint, for a store to keep.
    """

    def __init__(self, store: Store | None = None, *, test_only: bool = False) -> None:
        self.fits: dict[str, Partition] = {}
        self._store = store
        self._test_only = test_only

    def partition(self, axis: CrossedAxis, splits: Splits) -> PartitionedAxis:
        partitions = [self._partition_factor(factor, splits) for factor in axis.factors]
        factor_names = [spec_of(factor) for factor in axis.factors]
        levels = {
            "+".join(combination): dict(zip(factor_names, combination, strict=True))
            for combination in product(*(partition.rules for partition in partitions))
        }
        return PartitionedAxis(axis.name, reduce(_cross, partitions), levels)

    def partition_if_quick(self, axis: CrossedAxis, splits: Splits) -> PartitionedAxis | PendingAxis:
        """For a dry run: leave an axis pending if one of its factors has slow work left to do."""
        is_slow = [self._has_slow_work(factor, splits) for factor in axis.factors]
        if not any(is_slow):
            return self.partition(axis, splits)
        counts = [
            len(
                with_defaults(factor, AxisDefaults).subdomains if slow else self._partition_factor(factor, splits).rules
            )
            for factor, slow in zip(axis.factors, is_slow, strict=True)
        ]
        return PendingAxis(axis.name, prod(counts))

    def _has_slow_work(self, axis: Axis, splits: Splits) -> bool:
        with component_errors("axis", axis):
            if not defines(axis, "fingerprint") or self._find_fit(self._fit_key(axis, splits)):
                return False
            examples = [*splits.train.in_file_order, *splits.tested.in_file_order]
            return not with_defaults(axis, AxisDefaults).ready(examples)

    def _partition_factor(self, axis: Axis, splits: Splits) -> Partition:
        with component_errors("axis", axis):
            if not defines(axis, "fingerprint"):
                return self._fit(axis, splits)
            key = self._fit_key(axis, splits)
            partition = self._find_fit(key)
            if partition is None:
                partition = self.fits[key] = self._fit(axis, splits)
            return partition

    def _fit_key(self, axis: Axis, splits: Splits) -> str:
        identity = component_identity("axis", axis, with_defaults(axis, AxisDefaults).fingerprint())
        data = splits.train.hash, splits.test.hash, splits.tested.hash, self._test_only
        key = digest(axis.name, identity, data)
        if is_built_in(axis):
            return key
        return extend_key(key, splits.train.extras_hash, splits.test.extras_hash)

    def _find_fit(self, key: str) -> Partition | None:
        if key in self.fits:
            return self.fits[key]
        with suppress(Damaged):  # It is fitted again, and `run` names the damage as it mends it.
            return self._store.read_fit(key) if self._store else None
        return None

    def _fit(self, axis: Axis, splits: Splits) -> Partition:
        members = with_defaults(axis, AxisDefaults)
        # A quantile doesn't depend on the order of examples, and ordering them would take most of `eval`'s time.
        train = splits.train.in_file_order if members.unordered else splits.train.examples
        fitted = axis.fit(train or splits.test.examples)
        # An axis may be its own fitted form, so the training split is done with before it is fitted again.
        rules = read_rules(axis, fitted)
        train_labels = []
        if train and not self._test_only:
            train_labels = assign_labels(axis, fitted, splits.train.examples)

        fitted_for_test = axis.fit(splits.test.examples) if train and splits.why_fit_on_test else fitted
        test_rules = read_rules(axis, fitted_for_test)
        if list(rules) != list(test_rules):
            raise SubbenchError(
                f"The axis '{axis.name}' finds {len(rules)} subdomains in the training split, and {len(test_rules)} "
                "that differ in the test split's language. Ask for fewer bins=, or give edges=."
            )
        test_labels = assign_labels(axis, fitted_for_test, splits.tested.examples)

        notes = [*with_defaults(fitted, FittedAxisDefaults).notes]
        notes += with_defaults(fitted_for_test, FittedAxisDefaults).notes
        if splits.why_fit_on_test and members.learns_rules:
            notes.append(f"The test split's subdomains are fitted on that split itself, as {splits.why_fit_on_test}.")
        return Partition(splits.tested.hash, rules, test_rules, train_labels, test_labels, unique(notes))


def _cross(first: Partition, second: Partition) -> Partition:
    """Return the partition whose subdomains are all the pairs of theirs."""
    return Partition(
        first.test_set,
        _cross_rules(first.rules, second.rules),
        _cross_rules(first.test_rules, second.test_rules),
        _cross_labels(first.train, second.train),
        _cross_labels(first.test, second.test),
        unique(first.notes + second.notes),
    )


def _cross_rules(first: Mapping[str, str], second: Mapping[str, str]) -> dict[str, str]:
    return {f"{left}+{right}": f"{first[left]}; {second[right]}" for left, right in product(first, second)}


def _cross_labels(first: Sequence[str | None], second: Sequence[str | None]) -> list[str | None]:
    return [f"{left}+{right}" if left and right else None for left, right in zip(first, second, strict=True)]


def read_rules(axis: Axis, fitted: FittedAxis) -> dict[str, str]:
    """Return a fitted axis's rules, and refuse a subdomain whose name would be taken for something else."""
    for name in fitted.rules:
        if not isinstance(name, str) or name in (ALL, CONTROL.name, ""):
            raise SubbenchError(
                f"{describe_component('axis', axis)} has a subdomain named {name!r}. "
                f"Use text other than '{ALL}' and '{CONTROL.name}'."
            )
    return dict(fitted.rules)


def assign_labels(axis: Axis, fitted: FittedAxis, examples: Sequence[Example]) -> list[str | None]:
    """Return each example's subdomain, and refuse labels that break the axis's contract."""
    labels = list(fitted.assign(examples))
    subject = describe_component("axis", axis)
    if len(labels) != len(examples):
        raise SubbenchError(f"{subject} gave {len(labels):,} subdomains for {len(examples):,} examples.")
    unknown_labels = set(labels) - {None, *fitted.rules}
    if unknown_labels:
        raise SubbenchError(f"{subject} assigned {unknown_labels.pop()!r}, which is not among its rules.")
    return labels
