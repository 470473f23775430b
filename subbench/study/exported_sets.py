"""Chooses the examples that `subbench export` writes."""

from dataclasses import replace

from subbench.core.design import TrainingSet
from subbench.core.errors import SubbenchError
from subbench.core.example import Example
from subbench.study.build_design import build_design
from subbench.study.partitions import PartitionedAxis
from subbench.study.sampling import Sampler
from subbench.study.settings import Settings
from subbench.study.splits import Splits

ExportedSets = dict[str, dict[str, list[Example]]]
"""Examples by the name of a subdomain or a row, and then by split. A split that has none is left out."""


def choose_exported_sets(
    axis: PartitionedAxis, matched_on: PartitionedAxis | None, splits: Splits, settings: Settings
) -> tuple[ExportedSets, list[str]]:
    """Return the sets of one axis, and notes on them."""
    if not (settings.train_on or settings.exact_sizes or matched_on):
        return _whole_subdomains(axis, splits)
    if not len(splits.train):
        raise SubbenchError("--train-on, --sizes and --match draw from a training split. Give --train.")
    if not settings.exact_sizes:
        settings = replace(settings, sizes=("all",))
    designed = build_design(axis, matched_on, splits.train, replace(settings, control=False))
    size = None if designed.design.all_examples else max(designed.design.sizes)
    sampler = designed.sampler(splits.train, seed=1)
    sets = {}
    for row in designed.design.rows:
        train = [splits.train.examples[index] for index in sampler.draw_order(row)[:size]]
        # A row of --train-on is a recipe, which is judged on the whole test.
        test = splits.test.examples if settings.train_on else _test_examples(axis, row.name, splits)
        sets[row.name] = _by_split(train, test)
    return sets, [*axis.partition.notes, *(designed.strata.notes if designed.strata else ())]


def _whole_subdomains(axis: PartitionedAxis, splits: Splits) -> tuple[ExportedSets, list[str]]:
    sampler = Sampler(splits.train, axis.partition.train, seed=1)
    sets = {}
    for subdomain in axis.partition.rules:
        train = [splits.train.examples[index] for index in sampler.draw_order(TrainingSet.of_subdomain(subdomain))]
        sets[subdomain] = _by_split(train, _test_examples(axis, subdomain, splits))
    notes = list(axis.partition.notes)
    total = len(splits.train) + len(splits.test)
    left_out = total - sum(len(examples) for by_split in sets.values() for examples in by_split.values())
    if left_out:
        notes.append(f"{axis.name}: {left_out:,} of {total:,} examples are left out: in no subdomain, or untrainable.")
    return sets, notes


def _test_examples(axis: PartitionedAxis, subdomain: str, splits: Splits) -> list[Example]:
    labelled = zip(splits.test.examples, axis.partition.test, strict=True)
    return [example for example, label in labelled if label == subdomain]


def _by_split(train: list[Example], test: list[Example]) -> dict[str, list[Example]]:
    return {split: examples for split, examples in (("train", train), ("test", test)) if examples}
