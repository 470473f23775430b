"""Chooses the rows, the columns and the sizes for one axis."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from subbench.core.design import CONTROL, Design, Subdomain, TrainingSet
from subbench.core.errors import SubbenchError
from subbench.store.records import AxisRecord, Partition
from subbench.study.example_set import ExampleSet
from subbench.study.partitions import PartitionedAxis
from subbench.study.settings import Settings

TINY_SHARE = 0.02
_MOST_NAMED = 20
_MOST_COUNTED = 8


@dataclass(frozen=True)
class SubdomainCounts:
    """`train` counts the examples that can be trained on. A subdomain that is `left_out` counts only in "all"."""

    name: str
    rule: str
    train: int
    test: int
    left_out: bool


@dataclass(frozen=True)
class DesignedAxis:
    """An axis with its design, and the counts that led to it."""

    name: str
    partition: Partition
    counts: Sequence[SubdomainCounts]
    design: Design

    @property
    def record(self) -> AxisRecord:
        rules = {name: self.partition.test_rules[name] for name in self.design.column_names}
        return AxisRecord(self.name, self.partition.key, rules, self.design)

    @property
    def notes(self) -> list[str]:
        """Sentences on the subdomains that are left out."""
        left_out = [subdomain for subdomain in self.counts if subdomain.left_out]
        names_by_reason = {
            "too few examples to train on, so counted only in 'all'": [part.name for part in left_out if part.test],
            "no test example is in": [part.name for part in left_out if not part.test],
        }
        return [f"{self.name}: {reason}: {_list_some(names)}." for reason, names in names_by_reason.items() if names]


def build_design(axis: PartitionedAxis, train: ExampleSet, settings: Settings) -> DesignedAxis:
    _require_test_examples(axis, can_fit_on_test=not settings.trains and len(train) > 0)
    if not settings.trains:
        counts = _count_for_testing(axis.partition)
        design = Design.without_training(_choose_columns(axis, counts))
        return DesignedAxis(axis.name, axis.partition, counts, design)

    counts = _count_for_training(axis.partition, train, settings)
    _require_two_subdomains(axis, counts, len(train))
    columns = _choose_columns(axis, counts)
    rows = [TrainingSet.of_subdomain(column.name) for column in columns]
    if settings.control:
        rows.append(CONTROL)
    sizes = _fit_sizes(axis.name, counts, settings)
    return DesignedAxis(axis.name, axis.partition, counts, Design(rows, columns, sizes))


def _count_for_testing(partition: Partition) -> list[SubdomainCounts]:
    tested = Counter(partition.test)
    return [
        SubdomainCounts(name, rule, train=0, test=tested[name], left_out=not tested[name])
        for name, rule in partition.test_rules.items()
    ]


def _count_for_training(partition: Partition, train: ExampleSet, settings: Settings) -> list[SubdomainCounts]:
    tested = Counter(partition.test)
    labelled = zip(partition.train, train.examples, strict=True)
    trainable = Counter(label for label, example in labelled if example.trainable)
    enough = min(TINY_SHARE * len(train), max(settings.sizes))
    counts = []
    for name, rule in partition.rules.items():
        # With --eval-size, a subdomain with no test example stays, and is refused: a larger sample is the cure.
        is_untested = not tested[name] and settings.eval_size is None
        counts.append(
            SubdomainCounts(name, rule, trainable[name], tested[name], trainable[name] < enough or is_untested)
        )
    return counts


def _choose_columns(axis: PartitionedAxis, counts: Sequence[SubdomainCounts]) -> list[Subdomain]:
    return [Subdomain(part.name, axis.levels[part.name]) for part in counts if not part.left_out]


def _fit_sizes(axis: str, counts: Sequence[SubdomainCounts], settings: Settings) -> list[int]:
    """Cut the sizes to what the smallest subdomain has. A size that the user gave is refused instead."""
    smallest = min((part for part in counts if not part.left_out), key=lambda part: part.train)
    if settings.exact_sizes and max(settings.sizes) > smallest.train:
        raise SubbenchError(
            f"The size {max(settings.sizes):,} is too large: the subdomain '{smallest.name}' of '{axis}' has "
            f"{smallest.train:,} training examples. The largest that fits is --sizes {smallest.train}."
        )
    return sorted({min(size, smallest.train) for size in settings.sizes})


def _require_test_examples(axis: PartitionedAxis, can_fit_on_test: bool) -> None:
    partition = axis.partition
    if not axis.name or any(partition.test):
        return
    advice = "To fit it on the test split itself, give only --test." if can_fit_on_test else "Choose another axis."
    raise SubbenchError(
        f"None of the {len(partition.test):,} test examples is in a subdomain of the axis '{axis.name}', which has "
        f"{_list_some(list(partition.test_rules)) or 'none'}. {advice}"
    )


def _require_two_subdomains(axis: PartitionedAxis, counts: Sequence[SubdomainCounts], train_count: int) -> None:
    """Refuse an axis unless two of its subdomains can be both trained on and tested on."""
    kept = [part for part in counts if not part.left_out]
    if len(kept) < 2:
        raise SubbenchError(
            f"The axis '{axis.name}' gives fewer than two subdomains to train on: of {train_count:,} examples, "
            f"{', '.join(map(_describe_count, counts[:_MOST_COUNTED]))}. "
            "Choose another axis, or other options for this one."
        )
    for part in kept:
        if not part.test:
            raise SubbenchError(
                f"None of the {len(axis.partition.test):,} test examples is in the subdomain '{part.name}' of the axis "
                f"'{axis.name}'. Raise --eval-size, or test on more data."
            )


def _describe_count(part: SubdomainCounts) -> str:
    if not part.train:
        return f"'{part.name}' is empty"
    if not part.test:
        return f"'{part.name}' has {part.train:,} but no test example"
    return f"'{part.name}' has {part.train:,}"


def _list_some(names: Sequence[str]) -> str:
    rest = f" and {len(names) - _MOST_NAMED:,} more" if len(names) > _MOST_NAMED else ""
    return ", ".join(names[:_MOST_NAMED]) + rest
