"""`subbench export`."""

from typing import Any

from subbench.core.atomic_files import safe_file_name
from subbench.reporting.blocks import Table
from subbench.reporting.results import Results
from subbench.study.settings import output_folder

_COLUMNS = ("dataset", "axis", "split", "subdomain", "count", "file")


def export(**settings: Any) -> Results:
    """Write each subdomain as JSON Lines. The arguments are the flags of `subbench export`.

    The first n lines of a training file are the sample that `run` draws for size n with the first seed.
    """
    from subbench.api.context import command_context, show_data_check
    from subbench.api.output_folder import write_files
    from subbench.data.write import dataset_files
    from subbench.study.partitions import Partitioner, resolve_axis
    from subbench.study.splits import SplitLoader

    with command_context("export", settings) as ([asked], registry, terminal):
        folder = output_folder(asked, "subdomains").expanduser()
        axes = {axis.name: axis for axis in (resolve_axis(registry, axis) for axis in asked.axis)}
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
                place = f"{safe_file_name(name)}/{safe_file_name(subdomain)}"
                parts = {split: examples for split, examples in parts.items() if examples}
                files += [(f"{place}/{file}", content) for file, content in dataset_files(parts)]
                for split, examples in parts.items():
                    file = folder / place / f"{split}.jsonl"
                    values = splits.name, name, split, subdomain, len(examples), str(file)
                    rows.append(dict(zip(_COLUMNS, values, strict=True)))
            total = len(splits.train) + len(splits.test)
            if left := total - sum(row["count"] for row in rows if row["axis"] == name):
                notes.append(f"{name}: {left:,} of {total:,} examples are left out: in no subdomain, or untrainable.")
        write_files(folder, files, renew=map(safe_file_name, axes))
    table = Table("Written", ["file", "examples"], [[[str(row["file"]), f"{row['count']:,}"] for row in rows]])
    return Results(_COLUMNS, rows, [table], list(dict.fromkeys(notes)), asked.format)
