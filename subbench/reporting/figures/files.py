"""The files that lie beside a report's page: figures, their numbers, and the paper's Table 2."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import count
from typing import NamedTuple

from subbench.analysis.matrix import Matrix
from subbench.core.atomic_files import safe_file_name
from subbench.core.grouping import group_items
from subbench.reporting.blocks import Table
from subbench.reporting.figures import draw as figures
from subbench.reporting.figures.charts import bias_chart, paper_charts
from subbench.reporting.formats.latex import as_latex
from subbench.reporting.formats.markup import as_csv, as_markdown
from subbench.reporting.html.sections import Section


class FigureFiles(NamedTuple):
    """`name` is a path without its suffix, and `files` are the contents by suffix."""

    name: str
    shows: str
    files: Mapping[str, bytes]


def figure_files(stories: Sequence[Section]) -> Iterator[FigureFiles]:
    """Each dataset and trained model has a folder, with a number if its name would give another's."""
    trained = (story for story in stories if story.matrix.trained)
    by_model = group_items(trained, lambda story: (story.matrix.study.dataset, story.matrix.model.name))
    taken: set[str] = set()
    for (dataset, model), own in by_model.items():
        folders = (
            f"{safe_file_name(dataset)}/{safe_file_name(model)}" + (f"-{number}" if number > 1 else "")
            for number in count(1)
        )
        taken.add((folder := next(name for name in folders if name.casefold() not in taken)).casefold())
        yield from _of_one_model(own, folder)


def _of_one_model(stories: Sequence[Section], folder: str) -> Iterator[FigureFiles]:
    first = stories[0].matrix
    caption = f"{first.model.marked_name} on {first.study.dataset}"
    explained = [(story.matrix, story.habits) for story in stories if story.habits]
    charts = [
        *paper_charts([m for story in stories for m in story.matrices]),
        *(bias_chart(*one) for one in explained),
    ]
    for chart in charts:
        if points := chart.points():
            files = figures.draw(chart, caption) | _encoded(csv=as_csv(list(points[0]), points))
            yield FigureFiles(f"{folder}/{safe_file_name(chart.name)}", f"{chart.title}: {caption}", files)
    for matrix in (story.matrix for story in stories):
        name = safe_file_name(f"matrix-{matrix.axis.name}-{matrix.metric.name}")
        shows = f"The matrix of {matrix.axis.name} at size {matrix.size:,}: {caption}"
        yield FigureFiles(f"{folder}/{name}", shows, figures.draw_heat_map(matrix, caption))
    if explained:
        table = _table_2([(matrix, habits.words) for matrix, habits in explained], caption)
        texts = _encoded(md=as_markdown([table]), tex=as_latex([table]))
        yield FigureFiles(f"{folder}/table-2", table.title, figures.draw_table(table) | texts)


def _encoded(**texts: str) -> dict[str, bytes]:
    return {kind: f"{text}\n".encode() for kind, text in texts.items()}


def _table_2(lengths: Sequence[tuple[Matrix, Mapping[str, float]]], caption: str) -> Table:
    groups = [
        [
            [*(("", "", "") if line else (m.axis.name, f"{m.size:,}", str(len(m.seeds)))), name, f"{words:.2f}"]
            for line, (name, words) in enumerate(found.items())
        ]
        for m, found in lengths
    ]
    header = ["axis", "size", "seeds", "trained on", "words"]
    return Table(f"Mean length of the predicted answers: {caption}", header, groups, text=4)
