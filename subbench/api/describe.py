"""`subbench describe`."""

from typing import Any

from subbench.reporting.results import Results


def describe(**settings: Any) -> Results:
    """Show what is in each subdomain of an axis. The arguments are the flags of `subbench describe`."""
    from subbench.analysis.composition import MEASURES, Composition
    from subbench.api.start import show_data_check, started, with_data
    from subbench.reporting.compositions import composition_results
    from subbench.study.partitions import Partitioner, crossing
    from subbench.study.splits import SplitLoader

    with started("describe", settings) as (asked, registry, terminal):
        loader, partitioner = SplitLoader(registry), Partitioner()
        measures = [registry.resolve("axis", name) for name in MEASURES]
        found: list[Composition] = []
        measured: dict[object, Any] = {}
        asked, notes = with_data(asked, loader, lenient=True)
        for study in asked:
            axes = [crossing(registry, axis) for axis in study.axis]
            by = None if study.by is None else crossing(registry, study.by)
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
                        found.append(Composition.of(splits.name, split, (axis.name, partition), second, measured[pool]))
        return composition_results(found, list(dict.fromkeys(notes)), asked[0].format)
