"""Chooses the rows, the columns and the sizes for one axis."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from subbench.core.design import BALANCED, CONTROL, Design, Matching, Subdomain, TrainingSet
from subbench.core.errors import SubbenchError
from subbench.core.wording import plural
from subbench.store.records import AxisRecord, Partition
from subbench.study.example_set import ExampleSet
from subbench.study.matching import Strata, match_subdomains
from subbench.study.partitions import PartitionedAxis
from subbench.study.sampling import Sampler
from subbench.study.settings import Settings
from subbench.study.train_on import parse_rows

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
    strata: Strata | None

    @property
    def partitions(self) -> list[Partition]:
        """Its own, and that of the axis which it is matched on."""
        return [self.partition, self.strata.partition] if self.strata else [self.partition]

    @property
    def record(self) -> AxisRecord:
        rules = {name: self.partition.test_rules[name] for name in self.design.column_names}
        return AxisRecord(self.name, self.partition.key, rules, self.design)

    @property
    def notes(self) -> list[str]:
        """Sentences on what is left out."""
        left_out = [subdomain for subdomain in self.counts if subdomain.left_out]
        names_by_reason = {
            "too few examples to train on, so counted only in 'all'": [part.name for part in left_out if part.test],
            "no test example is in": [part.name for part in left_out if not part.test],
        }
        notes = [f"{self.name}: {reason}: {_list_some(names)}." for reason, names in names_by_reason.items() if names]
        if any(part.test for part in left_out) and not self.strata:
            notes.append(f"{self.name}: a study with --train-on mixed gives those small subdomains a column too.")
        for row in self.design.rows:
            absent = [name for name in self.design.column_names if name not in row.weights]
            if row.name == BALANCED and row.role == "mixture" and absent:
                notes.append(f"{self.name}: too few examples for a part in {BALANCED}: {_list_some(absent)}.")
        unlabelled = self.partition.train.count(None)
        if self.design.all_examples and unlabelled:
            notes.append(f"{self.name}: in no subdomain, so in no row: {plural(unlabelled, 'training example')}.")
        return [*notes, *self.strata.notes] if self.strata else notes

    def sampler(self, train: ExampleSet, seed: int) -> Sampler:
        return Sampler(train, self.partition.train, seed, self.strata)


def build_design(
    axis: PartitionedAxis, matched_on: PartitionedAxis | None, train: ExampleSet, settings: Settings
) -> DesignedAxis:
    is_eval = settings.verb == "eval"
    _require_test_examples(axis, can_fit_on_test=is_eval and len(train) > 0)
    if is_eval:
        counts = _count_for_testing(axis.partition)
        rows: list[TrainingSet] = []
    else:
        counts = _count_for_training(axis.partition, train, settings)
        rows, counts = _choose_rows(axis, counts, settings, is_matched=matched_on is not None)
    columns = [Subdomain(part.name, axis.levels[part.name]) for part in counts if not part.left_out]

    name = axis.name
    strata = None
    if matched_on:
        name = Matching.name_axis(axis.name, matched_on.name)
        strata = match_subdomains(axis, [column.name for column in columns], matched_on, None if is_eval else train)

    if is_eval:
        design = Design.without_training(columns)
    else:
        sampler = Sampler(train, axis.partition.train, 1, strata)
        capacities = {row.name: len(sampler.draw_order(row)) for row in rows}
        design = Design(rows, columns, _fit_sizes(name, rows, capacities, counts, settings), settings.all_examples)
    design = replace(design, matching=strata.matching if strata else None)
    return DesignedAxis(name, axis.partition, counts, design, strata)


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
    enough = min(TINY_SHARE * len(train), max(settings.fixed_sizes, default=len(train)))
    counts = []
    for name, rule in partition.rules.items():
        # With --eval-size, a subdomain with no test example stays, and is refused: a larger sample is the cure.
        is_untested = not tested[name] and settings.eval_size is None
        is_left_out = trainable[name] < enough or is_untested
        counts.append(SubdomainCounts(name, rule, trainable[name], tested[name], is_left_out))
    return counts


def _choose_rows(
    axis: PartitionedAxis, counts: list[SubdomainCounts], settings: Settings, is_matched: bool
) -> tuple[list[TrainingSet], list[SubdomainCounts]]:
    """Return the rows, and the counts with those subdomains left out that these rows are not tested on."""
    large = [part.name for part in counts if not part.left_out]
    if settings.train_on:
        rows = parse_rows(settings.train_on, axis.name, [part.name for part in counts], large)
        too_small = [name for row in rows for name in row.weights if name not in large]
        if is_matched and too_small:
            raise SubbenchError(
                f"The subdomain '{too_small[0]}' of '{axis.name}' has too few examples to be matched. "
                "Leave out --match, or give a smaller --sizes."
            )
    else:
        rows = [TrainingSet.of_subdomain(name) for name in large]
        if settings.control:
            rows.append(CONTROL)
    seeks_the_gap = {row.name for row in rows if row.role == "subdomain"} == set(large)
    if seeks_the_gap or is_matched:
        _require_two_subdomains(axis, counts)
        return rows, counts
    # With no gap to find, a subdomain needs no row of its own, so even one with few training examples is tested on.
    return rows, [replace(part, left_out=not part.test) for part in counts]


def _fit_sizes(
    axis: str,
    rows: Sequence[TrainingSet],
    capacities: Mapping[str, int],
    counts: Sequence[SubdomainCounts],
    settings: Settings,
) -> list[int]:
    """Cut the sizes to what the smallest row has. A size that the user gave is refused instead."""
    smallest = min(rows, key=lambda row: capacities[row.name])
    capacity = capacities[smallest.name]
    largest_size = max(settings.fixed_sizes, default=0)
    if not capacity:
        raise SubbenchError(f"There is nothing to train on for '{smallest.name}' of '{axis}'. Choose another row.")
    if settings.exact_sizes and largest_size > capacity:
        raise SubbenchError(
            f"The size {largest_size:,} is too large: {_explain_capacity(axis, smallest, capacity, counts)}. "
            f"The largest that fits is --sizes {capacity}."
        )
    sizes = sorted({min(size, capacity) for size in settings.fixed_sizes})
    for row in rows:
        smallest_share = min((share for share in row.weights.values() if share), default=1)
        if sizes and smallest_share * sizes[-1] < 0.5:
            raise SubbenchError(
                f"The row '{row.name}' has a share that comes to no example at size {sizes[-1]:,}. "
                "Give a larger share, or larger --sizes."
            )
    return sizes


def _explain_capacity(axis: str, row: TrainingSet, capacity: int, counts: Sequence[SubdomainCounts]) -> str:
    if row.role == "subdomain":
        return f"the subdomain '{row.name}' of '{axis}' has {capacity:,} training examples"
    trainable = {part.name: part.train for part in counts}
    parts = [f"'{name}' has {trainable[name]:,}" for name in row.weights]
    if row.weights and len(row.weights) < len(trainable):
        parts.append(f"the others have {sum(trainable[name] for name in trainable if name not in row.weights):,}")
    reason = f", since {' and '.join(parts)}" if parts else ""
    return f"the row '{row.name}' of '{axis}' can be filled only to {capacity:,} training examples{reason}"


def _require_test_examples(axis: PartitionedAxis, can_fit_on_test: bool) -> None:
    partition = axis.partition
    if not axis.name or any(partition.test):
        return
    advice = "To fit it on the test split itself, give only --test." if can_fit_on_test else "Choose another axis."
    raise SubbenchError(
        f"None of the {len(partition.test):,} test examples is in a subdomain of the axis '{axis.name}', which has "
        f"{_list_some(list(partition.test_rules)) or 'none'}. {advice}"
    )


def _require_two_subdomains(axis: PartitionedAxis, counts: Sequence[SubdomainCounts]) -> None:
    """Refuse an axis unless two of its subdomains can be both trained on and tested on."""
    kept = [part for part in counts if not part.left_out]
    if len(kept) < 2:
        raise SubbenchError(
            f"The axis '{axis.name}' gives fewer than two subdomains to train on: of {len(axis.partition.train):,} "
            f"examples, {', '.join(map(_describe_count, counts[:_MOST_COUNTED]))}. "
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
