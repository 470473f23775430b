"""`subbench export`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from subbench.core.atomic_files import safe_file_name
from subbench.core.design import TrainingSet
from subbench.core.example import Example
from subbench.core.sequences import unique
from subbench.reporting.blocks import Table
from subbench.reporting.results import Results
from subbench.study.settings import output_folder

if TYPE_CHECKING:
    from subbench.store.records import Partition
    from subbench.study.splits import Splits

_COLUMNS = ("dataset", "axis", "split", "subdomain", "count", "file")


def export(**settings: Any) -> Results:
    """Write each subdomain as JSON Lines. The arguments are the flags of `subbench export`.

    The first n lines of a training file are the sample that `run` draws for size n with the first seed.
    """
    from subbench.api.context import command_context
    from subbench.api.output_folder import write_files
    from subbench.data.write import dataset_files
    from subbench.study.partitions import Partitioner, resolve_axis

    with command_context("export", settings) as context:
        folder = output_folder(context.settings, "subdomains").expanduser()
        resolved = [resolve_axis(context.registry, spec) for spec in context.settings.axis]
        axes = {axis.name: axis for axis in resolved}
        splits = context.loader.load(context.settings)
        context.show_data_check([splits])
        rows: list[dict[str, Any]] = []
        files = []
        notes = list(splits.notes)
        for name, axis in axes.items():
            partition = Partitioner().partition(axis, splits).partition
            notes += partition.notes
            for subdomain, examples_by_split in _divide(splits, partition):
                subfolder = f"{safe_file_name(name)}/{safe_file_name(subdomain)}"
                files += [(f"{subfolder}/{file}", content) for file, content in dataset_files(examples_by_split)]
                for split, examples in examples_by_split.items():
                    file = folder / subfolder / f"{split}.jsonl"
                    values = splits.name, name, split, subdomain, len(examples), str(file)
                    rows.append(dict(zip(_COLUMNS, values, strict=True)))
            total = len(splits.train) + len(splits.test)
            left_out = total - sum(row["count"] for row in rows if row["axis"] == name)
            if left_out:
                notes.append(
                    f"{name}: {left_out:,} of {total:,} examples are left out: in no subdomain, or untrainable."
                )
        write_files(folder, files, renew=map(safe_file_name, axes))
    lines = [[str(row["file"]), f"{row['count']:,}"] for row in rows]
    table = Table("Written", ["file", "examples"], [lines])
    return Results(_COLUMNS, rows, [table], unique(notes), context.settings.format)


def _divide(splits: "Splits", partition: "Partition") -> Iterator[tuple[str, dict[str, list[Example]]]]:
    """Yield each subdomain with its examples in each split that has any."""
    from subbench.study.sampling import Sampler

    sampler = Sampler(splits.train, partition.train, seed=1)
    for subdomain in partition.rules:
        order = sampler.draw_order(TrainingSet.of_subdomain(subdomain))
        train = [splits.train.examples[index] for index in order]
        labelled = zip(splits.test.examples, partition.test, strict=True)
        test = [example for example, label in labelled if label == subdomain]
        yield subdomain, {split: examples for split, examples in (("train", train), ("test", test)) if examples}
