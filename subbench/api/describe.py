"""`subbench describe`."""

from typing import Any

from subbench.reporting.results import Results


def describe(**settings: Any) -> Results:
    """Show what is in each subdomain of an axis. The arguments are the flags of `subbench describe`."""
    from subbench.analysis.subdomain_stats import MEASURES, SubdomainStats
    from subbench.api.context import command_context, load_suite_data, show_data_check
    from subbench.reporting.views.describe import describe_results
    from subbench.study.partitions import Partitioner, resolve_axis
    from subbench.study.splits import SplitLoader

    with command_context("describe", settings) as (asked, registry, terminal):
        loader, partitioner = SplitLoader(registry), Partitioner()
        measures = [registry.resolve("axis", name) for name in MEASURES]
        found: list[SubdomainStats] = []
        measured: dict[object, Any] = {}
        asked, notes = load_suite_data(asked, loader, lenient=True)
        for study in asked:
            axes = [resolve_axis(registry, axis) for axis in study.axis]
            by = None if study.by is None else resolve_axis(registry, study.by)
            splits = loader.load(study)
            show_data_check([splits], terminal)
            second = (by.name, partitioner.fitted(by, splits)) if by else None
            notes += [*splits.notes, *(second[1].notes if second else ())]
            for axis in axes:
                partition = partitioner.fitted(axis, splits)
                notes += partition.notes
                for split, pool in (("train", splits.train), ("test", splits.test)):
                    if len(pool):
                        if pool not in measured:
                            measured[pool] = [measure.measures(pool.examples) for measure in measures]
                        found.append(
                            SubdomainStats.of(splits.name, split, (axis.name, partition), second, measured[pool])
                        )
        return describe_results(found, list(dict.fromkeys(notes)), asked[0].format)
