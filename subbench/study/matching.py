"""Finds the make-up on a second axis that `--match` gives to every subdomain."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from subbench.core.design import Matching
from subbench.core.errors import SubbenchError
from subbench.core.wording import join_words
from subbench.store.records import Partition
from subbench.study.example_set import ExampleSet
from subbench.study.partitions import PartitionedAxis


@dataclass(frozen=True)
class Strata:
    """The subdomains of the second axis that all the first one's `subdomains` have, each with its common share."""

    axis: str
    partition: Partition
    subdomains: Sequence[str]
    shares: Mapping[str, float]
    notes: Sequence[str]

    @property
    def matching(self) -> Matching:
        return Matching(self.axis, self.partition.key, dict(self.shares))


def match_subdomains(
    axis: PartitionedAxis, subdomains: Sequence[str], second: PartitionedAxis, train: ExampleSet | None
) -> Strata:
    """Give each stratum a share in proportion to the fewest training examples that any subdomain has of it.

    With no `train`, as in `eval`, the test examples decide the shares.
    """
    tested = Counter(zip(axis.partition.test, second.partition.test, strict=True))
    counts_by_split = {"test": tested}
    available = tested
    if train is not None:
        labelled = zip(axis.partition.train, second.partition.train, train.examples, strict=True)
        available = Counter((subdomain, stratum) for subdomain, stratum, example in labelled if example.trainable)
        counts_by_split = {"training": available, "test": tested}

    fewest = {}
    for stratum in second.partition.rules:
        if all(tested[subdomain, stratum] and available[subdomain, stratum] for subdomain in subdomains):
            fewest[stratum] = min(available[subdomain, stratum] for subdomain in subdomains)
    if not fewest:
        raise SubbenchError(
            f"Can't match {axis.name} on {second.name}: no subdomain of {second.name} occurs in all of "
            f"{join_words(subdomains)}, in {' and in '.join(f'the {split} split' for split in counts_by_split)}. "
            "Match on another axis, or on fewer bins."
        )
    total = sum(fewest.values())
    shares = {stratum: count / total for stratum, count in fewest.items()}

    make_up = ", ".join(f"{stratum} {share:.1%}" for stratum, share in shares.items())
    name = Matching.name_axis(axis.name, second.name)
    notes = [f"{name}: every subdomain is given the same make-up: {make_up}. The column 'all' is not weighted."]
    losses = {split: _share_left_out(counts, subdomains, shares) for split, counts in counts_by_split.items()}
    if any(losses.values()):
        amounts = join_words(f"{share:.1%} of the {split} examples" for split, share in losses.items())
        dropped = [stratum for stratum in second.partition.rules if stratum not in shares]
        which = f" (those in {join_words(dropped)})" if dropped else ""
        test_losses = {subdomain: _share_left_out(tested, [subdomain], shares) for subdomain in subdomains}
        most_affected = max(test_losses, key=test_losses.__getitem__)
        notes.append(
            f"{name}: left out, since some subdomain has nothing like them: {amounts}{which}. "
            f"Of the test examples of {most_affected}, that is {test_losses[most_affected]:.1%}."
        )
    return Strata(second.name, second.partition, subdomains, shares, [*second.partition.notes, *notes])


def _share_left_out(
    counts: Mapping[tuple[str | None, str | None], int], subdomains: Sequence[str], kept: Mapping[str, float]
) -> float:
    in_subdomains = {pair: count for pair, count in counts.items() if pair[0] in subdomains}
    left_out = sum(count for (_, stratum), count in in_subdomains.items() if stratum not in kept)
    return left_out / sum(in_subdomains.values())
