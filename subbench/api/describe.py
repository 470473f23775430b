"""`subbench describe`."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

from subbench.core.contracts import Split
from subbench.core.sequences import unique
from subbench.reporting.results import Results

if TYPE_CHECKING:
    from subbench.analysis.subdomain_stats import SubdomainStats
    from subbench.registry.registry import Registry
    from subbench.study.example_set import ExampleSet
    from subbench.study.partitions import PartitionedAxis
    from subbench.study.splits import Splits


def describe(**settings: Any) -> Results:
    """Show what is in each subdomain of an axis. The arguments are the flags of `subbench describe`."""
    from subbench.api.context import command_context
    from subbench.reporting.views.describe import build_describe_results
    from subbench.study.partitions import Partitioner, resolve_axis

    with command_context("describe", settings) as context:
        partitioner = Partitioner()
        summarizer = _Summarizer(context.registry)
        stats: list[SubdomainStats] = []
        studies, notes = context.load_suite_data(lenient=True)
        for study in studies:
            axes = [resolve_axis(context.registry, spec) for spec in study.axis]
            by_axis = None if study.by is None else resolve_axis(context.registry, study.by)
            splits = context.loader.load(study)
            context.show_data_check([splits])
            notes += splits.notes
            by = None
            if by_axis:
                by = partitioner.partition(by_axis, splits)
                notes += by.partition.notes
            for axis in axes:
                partitioned = partitioner.partition(axis, splits)
                notes += partitioned.partition.notes
                stats += summarizer.summarize(splits, partitioned, by, study.to_json())
        return build_describe_results(stats, unique(notes), context.settings.format)


class _Summarizer:
    """Measures each split once, however many axes divide it."""

    def __init__(self, registry: "Registry") -> None:
        from subbench.analysis.subdomain_stats import MEASURES

        axes = [registry.resolve("axis", name) for name in MEASURES]

        @cache
        def measure(examples: "ExampleSet") -> Sequence[Sequence[float | None]]:
            return [axis.measures(examples.examples) for axis in axes]

        self._measure = measure

    def summarize(
        self, splits: "Splits", axis: "PartitionedAxis", by: "PartitionedAxis | None", settings: dict[str, Any]
    ) -> Iterator["SubdomainStats"]:
        from subbench.analysis.subdomain_stats import SubdomainStats, summarize_split

        partitions = [axis.partition, by.partition] if by else [axis.partition]
        examples_by_split: dict[Split, ExampleSet] = {"train": splits.train, "test": splits.test}
        for split, examples in examples_by_split.items():
            if len(examples):
                whole = summarize_split(split, partitions, self._measure(examples))
                yield SubdomainStats(splits.name, split, axis.name, by.name if by else None, whole, settings)
