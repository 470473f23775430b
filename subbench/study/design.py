"""Which of an axis's subdomains make the matrix, and at what sizes."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from subbench.core.errors import SubbenchError
from subbench.store.records import Partition
from subbench.study.partitions import PendingPartition
from subbench.study.sampling import ExampleSet
from subbench.study.settings import Settings

TINY_SHARE = 0.02
_MOST_NAMED = 20


@dataclass(frozen=True)
class Subdomain:
    """`train` counts the examples that can be trained on. One that is `left_out` counts only in "all"."""

    name: str
    rule: str
    train: int
    test: int
    left_out: bool


@dataclass(frozen=True)
class AxisPlan:
    name: str
    partition: Partition | PendingPartition
    subdomains: Sequence[Subdomain]
    sizes: Sequence[int]

    @property
    def kept(self) -> list[str]:
        """The subdomains of the matrix."""
        return [subdomain.name for subdomain in self.subdomains if not subdomain.left_out]

    @property
    def notes(self) -> list[str]:
        """On the subdomains that are left out."""
        left_out = [subdomain for subdomain in self.subdomains if subdomain.left_out]
        reasons = {
            "too few examples to train on, so counted only in 'all'": [part.name for part in left_out if part.test],
            "no test example is in": [part.name for part in left_out if not part.test],
        }
        return [f"{self.name}: {reason}: {_some_of(names)}." for reason, names in reasons.items() if names]


def _some_of(names: Sequence[str]) -> str:
    more = f" and {len(names) - _MOST_NAMED:,} more" if len(names) > _MOST_NAMED else ""
    return ", ".join(names[:_MOST_NAMED]) + more


def axis_plan(name: str, parts: Partition | PendingPartition, train: ExampleSet, settings: Settings) -> AxisPlan:
    if isinstance(parts, PendingPartition):
        return AxisPlan(name, parts, (), sorted(set(settings.sizes)))
    tests = Counter(parts.test)
    if name and not any(parts.test):
        raise SubbenchError(
            f"None of the {len(parts.test):,} test examples is in a subdomain of the axis '{name}', which has "
            f"{_some_of(list(parts.test_rules)) or 'none'}. "
            + (
                "To fit it on the test split itself, give only --test."
                if settings.verb == "eval" and len(train)
                else "Choose another axis."
            )
        )
    if settings.verb == "eval":
        found = [Subdomain(part, rule, 0, tests[part], not tests[part]) for part, rule in parts.test_rules.items()]
        return AxisPlan(name, parts, found, ())
    trains = Counter(label for label, example in zip(parts.train, train.examples, strict=True) if example.trainable)
    enough = min(TINY_SHARE * len(train), max(settings.sizes))
    sampled = settings.eval_size is not None  # Then a larger sample is the cure for a subdomain with no test.
    found = [
        Subdomain(part, rule, trains[part], tests[part], trains[part] < enough or not (tests[part] or sampled))
        for part, rule in parts.rules.items()
    ]
    kept = [subdomain for subdomain in found if not subdomain.left_out]
    if len(kept) < 2:
        raise SubbenchError(
            f"The axis '{name}' gives fewer than two subdomains to train on: of {len(train):,} examples, "
            f"{', '.join(map(_counted, found[:8]))}. Choose another axis, or other options for this one."
        )
    for subdomain in kept:
        if not subdomain.test:
            raise SubbenchError(
                f"None of the {len(parts.test):,} test examples is in the subdomain '{subdomain.name}' of the axis "
                f"'{name}'. Raise --eval-size, or test on more data."
            )
    smallest = min(kept, key=lambda subdomain: subdomain.train)
    if settings.exact_sizes and max(settings.sizes) > smallest.train:
        raise SubbenchError(
            f"The size {max(settings.sizes):,} is too large: the subdomain '{smallest.name}' of '{name}' has "
            f"{smallest.train:,} training examples. The largest that fits is --sizes {smallest.train}."
        )
    return AxisPlan(name, parts, found, sorted({min(size, smallest.train) for size in settings.sizes}))


def _counted(subdomain: Subdomain) -> str:
    if not subdomain.train:
        return f"'{subdomain.name}' is empty"
    return f"'{subdomain.name}' has {subdomain.train:,}" + ("" if subdomain.test else " but no test example")
