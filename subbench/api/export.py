"""`subbench export`."""

from typing import Any

from subbench.core.files import slug
from subbench.reporting.blocks import Table
from subbench.reporting.results import Results
from subbench.study.settings import destination

_COLUMNS = ("dataset", "axis", "split", "subdomain", "count", "file")


def export(**settings: Any) -> Results:
    """Write each subdomain as JSON Lines. The arguments are the flags of `subbench export`.

    The first n lines of a training file are the sample that `run` draws for size n with the first seed.
    """
    from subbench.api.start import show_data_check, started
    from subbench.core.outputs import write_files
    from subbench.data.export import dataset_files
    from subbench.study.partitions import Partitioner, crossing
    from subbench.study.splits import SplitLoader

    with started("export", settings) as ([asked], registry, terminal):
        folder = destination(asked, "subdomains").expanduser()
        axes = {axis.name: axis for axis in (crossing(registry, axis) for axis in asked.axis)}
        splits = SplitLoader(registry).load(asked)
        show_data_check([splits], terminal)
        rows: list[dict[str, Any]] = []
        files, notes = [], list(splits.notes)
        for name, axis in axes.items():
            partition = Partitioner().fitted(axis, splits)
            orders = splits.train.orders(1, partition.train, partition.rules)
            notes += partition.notes
            for subdomain in partition.rules:
                parts = {
                    "train": [splits.train.examples[index] for index in orders[subdomain]],
                    "test": [
                        e for e, label in zip(splits.test.examples, partition.test, strict=True) if label == subdomain
                    ],
                }
                place = f"{slug(name)}/{slug(subdomain)}"
                parts = {split: examples for split, examples in parts.items() if examples}
                files += [(f"{place}/{file}", content) for file, content in dataset_files(parts)]
                for split, examples in parts.items():
                    file = folder / place / f"{split}.jsonl"
                    values = splits.name, name, split, subdomain, len(examples), str(file)
                    rows.append(dict(zip(_COLUMNS, values, strict=True)))
            total = len(splits.train) + len(splits.test)
            if left := total - sum(row["count"] for row in rows if row["axis"] == name):
                notes.append(f"{name}: {left:,} of {total:,} examples are left out: in no subdomain, or untrainable.")
        write_files(folder, files, renew=map(slug, axes))
    table = Table("Written", ["file", "examples"], [[[str(row["file"]), f"{row['count']:,}"] for row in rows]])
    return Results(_COLUMNS, rows, [table], list(dict.fromkeys(notes)), asked.format)
