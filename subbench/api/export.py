"""`subbench export`."""

from typing import Any

from subbench.core.atomic_files import safe_file_name
from subbench.core.sequences import unique
from subbench.reporting.blocks import Table
from subbench.reporting.results import Results
from subbench.study.settings import output_folder

_COLUMNS = ("dataset", "axis", "split", "subdomain", "count", "file")


def export(**settings: Any) -> Results:
    """Write each subdomain, or each row of --train-on, as JSON Lines. The arguments are the flags of `subbench export`.

    The first n lines of a training file are the sample that `run` draws for size n with the first seed.
    """
    from subbench.api.context import command_context
    from subbench.api.output_folder import write_files
    from subbench.data.write import make_dataset_files
    from subbench.study.exported_sets import choose_exported_sets
    from subbench.study.partitions import Partitioner, resolve_axis

    with command_context("export", settings) as context:
        study = context.settings
        folder = output_folder(study, "subdomains").expanduser()
        resolved = [resolve_axis(context.registry, spec) for spec in study.axis]
        axes = {axis.name: axis for axis in resolved}
        second_axis = None if study.match is None else resolve_axis(context.registry, study.match)
        splits = context.loader.load(study)
        context.show_data_check([splits])
        partitioner = Partitioner()
        matched_on = partitioner.partition(second_axis, splits) if second_axis else None
        rows: list[dict[str, Any]] = []
        files = []
        renewed = []
        notes = list(splits.notes)
        for name, axis in axes.items():
            sets, axis_notes = choose_exported_sets(partitioner.partition(axis, splits), matched_on, splits, study)
            notes += axis_notes
            for set_name, examples_by_split in sets.items():
                subfolder = f"{safe_file_name(name)}/{safe_file_name(set_name)}"
                # Rows are added to what is there, so that a mixture and its control can be exported one by one.
                renewed.append(subfolder if study.train_on else safe_file_name(name))
                files += [(f"{subfolder}/{file}", content) for file, content in make_dataset_files(examples_by_split)]
                for split, examples in examples_by_split.items():
                    file = folder / subfolder / f"{split}.jsonl"
                    values = splits.name, name, split, set_name, len(examples), str(file)
                    rows.append(dict(zip(_COLUMNS, values, strict=True)))
        write_files(folder, files, renew=unique(renewed))
    lines = [[str(row["file"]), f"{row['count']:,}"] for row in rows]
    table = Table("Written", ["file", "examples"], [lines])
    return Results(_COLUMNS, rows, [table], unique(notes), study.format)
