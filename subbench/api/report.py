"""`subbench report`."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from subbench.analysis.curves import PredictedLength, predicted_lengths
from subbench.analysis.matrix import matrices
from subbench.core.errors import SubbenchError
from subbench.core.files import slug
from subbench.core.outputs import write_files
from subbench.reporting import tables
from subbench.reporting.results import Results
from subbench.reporting.tables import Table
from subbench.reporting.words import counted
from subbench.study.records import StudyRecord
from subbench.study.settings import Settings, settings_for, several
from subbench.study.shelf import Shelf

Output = tuple[str, str, dict[str, bytes]]
"""A name, what it shows, and its contents by file type."""


def report(*stores: str | PathLike[str] | Sequence[str | PathLike[str]], **settings: Any) -> Results:
    """Draw the paper's figures and its Table 2 from stores. The arguments are those of `subbench report`."""
    asked = settings_for("report", settings)
    if asked.to is None:
        raise SubbenchError("Say where to write, as in --to report.")
    folders = [Path(store) for given in stores for store in several(given)] or [Settings().out]
    shelf, folder = Shelf(folders), asked.to.expanduser()
    studies = [study for study in shelf.studies() if study.train]
    outputs = [output for study in studies for output in _figures(study, shelf)]
    if not outputs:
        raise SubbenchError(f"There is no trained cell in {', '.join(map(str, folders))}. Use `subbench run` first.")
    files = [(f"{name}.{kind}", shows, content) for name, shows, kinds in outputs for kind, content in kinds.items()]
    renew = [name.rpartition("/")[0] for name, _, _ in outputs]
    write_files(folder, [(name, content) for name, _, content in files], renew)
    listed: dict[str, list[list[str]]] = defaultdict(list)
    for name, _, kinds in outputs:
        listed[str((folder / name).parent)].append([Path(name).name, ", ".join(kinds)])
    blocks = [Table(f"Written to {place}", ["file", "types"], [names], text=2) for place, names in listed.items()]
    rows = [{"file": str(folder / name), "shows": shows} for name, shows, _ in files]
    notes = list(dict.fromkeys(note for study in studies for note in (*study.notes, *_holes(study, shelf))))
    return Results(("file", "shows"), rows, blocks, notes, asked.format)


def _holes(study: StudyRecord, shelf: Shelf) -> Iterator[str]:
    cells = {cell.key for cell in study.cells}
    stored = list(filter(shelf.has_cell, cells))
    if unfinished := len(cells) - len(stored):
        yield f"{study.dataset}: {unfinished:,} of {len(cells):,} planned cells are not trained, so not drawn."
    for metric in (metric for metric in study.metrics if metric.higher_is_better is not None):
        if unscored := sum(not shelf.has_scores(cell, metric.key) for cell in stored):
            yield (
                f"{study.dataset}: {metric.name} is not drawn for {counted(unscored, 'cell')}. "
                f"To score them, run their study again with --metric {metric.name}."
            )


def _figures(study: StudyRecord, shelf: Shelf) -> Iterator[Output]:
    from subbench.reporting import figures

    found = list(matrices(study, shelf))
    for model in study.models:
        own = [matrix for matrix in found if matrix.model == model]
        caption = f"{model.marked_name} on {study.dataset}"
        folder = f"{slug(study.dataset)}/{slug(model.name)}"
        for chart in figures.charts(own):
            if points := list(figures.points(chart)):
                numbers = {"csv": (tables.as_csv(list(points[0]), points) + "\n").encode()}
                yield (
                    f"{folder}/{slug(chart.name)}",
                    f"{chart.title}: {caption}",
                    figures.draw(chart, caption) | numbers,
                )
        if lengths := list(predicted_lengths(study, model.name, shelf)):
            table = _table_2(lengths, caption)
            texts = {"md": tables.as_markdown([table]), "tex": tables.as_latex([table])}
            files = figures.draw_table(table) | {kind: f"{text}\n".encode() for kind, text in texts.items()}
            yield f"{folder}/table-2", table.title, files


def _table_2(lengths: Sequence[PredictedLength], caption: str) -> Table:
    groups = [
        [
            [*(("", "", "") if line else (found.axis, f"{found.size:,}", str(found.seeds))), name, f"{words:.2f}"]
            for line, (name, words) in enumerate(found.words.items())
        ]
        for found in lengths
    ]
    header = ["axis", "size", "seeds", "trained on", "words"]
    return Table(f"Mean length of the predicted answers: {caption}", header, groups, text=4)
