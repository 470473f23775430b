"""Fits an axis and sorts the examples into its subdomains."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from subbench.core.contracts import ALL, MIXED, Axis, FittedAxis
from subbench.core.errors import SubbenchError, blame
from subbench.core.fingerprint import digest, identity
from subbench.study.records import Partition
from subbench.study.sampling import Pool
from subbench.study.store import Store

TINY_SHARE = 0.02


def partition(axis: Axis, train: Pool, test: Pool, store: Store, dry_run: bool = False) -> Partition | None:
    """None if this is a dry run, and the axis is slow to fit and not in the store."""
    key = None
    with blame(f"The axis '{axis.name}'"):
        if fingerprint := getattr(axis, "fingerprint", None):
            key = digest(axis.name, identity(axis, fingerprint()), train.hash, test.hash)
            stored = store.partition(key)
            if stored or dry_run:
                return stored
        fitted = axis.fit(train.examples)
        rules = dict(fitted.rules)
        for name in rules:
            if not isinstance(name, str) or name in (ALL, MIXED, ""):
                raise SubbenchError(
                    f"The axis '{axis.name}' has a subdomain named {name!r}. Use text other than '{ALL}' and '{MIXED}'."
                )
        labels = [_assigned(axis, fitted, rules, pool) for pool in (train, test)]
    return Partition(key or digest(rules, labels, train.hash, test.hash), rules, *labels)


def _assigned(axis: Axis, fitted: FittedAxis, rules: dict[str, str], pool: Pool) -> list[str | None]:
    labels = list(fitted.assign(pool.examples))
    if len(labels) != len(pool):
        raise SubbenchError(f"The axis '{axis.name}' gave {len(labels):,} subdomains for {len(pool):,} examples.")
    for stranger in set(labels) - {None, *rules}:
        raise SubbenchError(f"The axis '{axis.name}' assigned {stranger!r}, which is not among its rules.")
    return labels


@dataclass(frozen=True)
class Subdomain:
    """`train` counts the examples that can be trained on."""

    name: str
    rule: str
    train: int
    test: int
    tiny: bool


def subdomains(axis: str, parts: Partition, train: Pool, sizes: Sequence[int]) -> list[Subdomain]:
    """All of them, once it is sure that those which aren't tiny make a matrix."""
    trains = Counter(label for label, example in zip(parts.train, train.examples, strict=True) if example.trainable)
    tests = Counter(parts.test)
    enough = min(TINY_SHARE * len(train), max(sizes))
    found = [
        Subdomain(name, rule, trains[name], tests[name], trains[name] < enough) for name, rule in parts.rules.items()
    ]
    if sum(not subdomain.tiny for subdomain in found) < 2:
        sizes_found = [f"'{s.name}' " + (f"has {s.train:,}" if s.train else "is empty") for s in found[:8]]
        raise SubbenchError(
            f"The axis '{axis}' gives fewer than two subdomains to train on: of {len(train):,} examples, "
            f"{', '.join(sizes_found)}. Choose another axis, or other options for this one."
        )
    for subdomain in found:
        if not (subdomain.tiny or subdomain.test):
            raise SubbenchError(
                f"None of the {len(parts.test):,} test examples is in the subdomain '{subdomain.name}' of the axis "
                f"'{axis}'. Raise --eval-size, or test on more data."
            )
    return found
