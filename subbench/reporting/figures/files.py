"""Makes the files that lie beside a report's page: figures, their numbers, and the paper's Table 2.

A figure and its PDF's font are very many small objects. The garbage collector is paused while each figure is drawn,
so that it frees them all in one pass afterwards.
"""

from collections.abc import Iterator, Mapping, Sequence, Set
from typing import NamedTuple

from subbench.core.atomic_files import safe_file_name
from subbench.core.garbage_collection import collector_paused
from subbench.core.grouping import group_items
from subbench.reporting.blocks import Table, label_group
from subbench.reporting.figures.charts import build_bias_chart, build_mixture_chart, build_paper_charts
from subbench.reporting.figures.draw_chart import draw_chart_files
from subbench.reporting.figures.draw_heat_map import draw_heat_map_files
from subbench.reporting.figures.draw_table import draw_table_files
from subbench.reporting.formats.latex import as_latex
from subbench.reporting.formats.markup import as_csv, as_markdown
from subbench.reporting.html.sections import Section


class FigureFiles(NamedTuple):
    """One figure. `name` is its path without a suffix, `shows` is its caption, and `files` are by their suffixes."""

    name: str
    shows: str
    files: Mapping[str, bytes]


def draw_figures(sections: Sequence[Section]) -> list[FigureFiles]:
    """Draw the figures of the trained models. Each dataset and model has a folder."""
    trained = [section for section in sections if section.main_matrix.trained]
    by_model = group_items(trained, lambda section: (section.main_matrix.study.dataset, section.main_matrix.model.name))
    figures: list[FigureFiles] = []
    taken_folders: set[str] = set()
    for (dataset, model), of_model in by_model.items():
        folder = _choose_folder(dataset, model, taken_folders)
        taken_folders.add(folder.casefold())
        caption = f"{of_model[0].main_matrix.model.marked_name} on {dataset}"
        figures += _draw_charts(of_model, folder, caption)
        figures += _draw_heat_maps(of_model, folder, caption)
        figures += _draw_table_2(of_model, folder, caption)
    return figures


def _choose_folder(dataset: str, model: str, taken_folders: Set[str]) -> str:
    """Add a number to a name that is taken. Names are compared without case, as some file systems do."""
    plain_name = f"{safe_file_name(dataset)}/{safe_file_name(model)}"
    folder = plain_name
    number = 1
    while folder.casefold() in taken_folders:
        number += 1
        folder = f"{plain_name}-{number}"
    return folder


def _draw_charts(sections: Sequence[Section], folder: str, caption: str) -> Iterator[FigureFiles]:
    matrices = [matrix for section in sections for matrix in section.matrices]
    bias_charts = [build_bias_chart(section.main_matrix, section.bias) for section in sections if section.bias]
    mixture_charts = [build_mixture_chart(curve) for section in sections for curve in section.mixture_curves]
    for chart in (*build_paper_charts(matrices), *bias_charts, *mixture_charts):
        rows = chart.list_rows()
        if rows:
            with collector_paused():
                files = draw_chart_files(chart, caption)
            files["csv"] = _encode_text_file(as_csv(list(rows[0]), rows))
            yield FigureFiles(f"{folder}/{safe_file_name(chart.name)}", f"{chart.title}: {caption}", files)


def _draw_heat_maps(sections: Sequence[Section], folder: str, caption: str) -> Iterator[FigureFiles]:
    for section in sections:
        matrix = section.main_matrix
        name = safe_file_name(f"matrix-{matrix.axis.name}-{matrix.metric.name}")
        shows = f"The matrix of {matrix.axis.name} at size {matrix.size:,}: {caption}"
        with collector_paused():
            files = draw_heat_map_files(matrix, caption)
        yield FigureFiles(f"{folder}/{name}", shows, files)


def _draw_table_2(sections: Sequence[Section], folder: str, caption: str) -> Iterator[FigureFiles]:
    """Yield the table of the predictions' mean lengths, if any section has measured them."""
    groups = []
    for section in sections:
        if section.bias:
            matrix = section.main_matrix
            lines = [[trained_on, f"{words:.2f}"] for trained_on, words in section.bias.words.items()]
            groups.append(label_group([matrix.axis.name, f"{matrix.size:,}", str(len(matrix.seeds))], lines))
    if not groups:
        return
    header = ["axis", "size", "seeds", "trained on", "words"]
    table = Table(f"Mean length of the predicted answers: {caption}", header, groups, text_columns=4)
    with collector_paused():
        files = draw_table_files(table)
    files["md"] = _encode_text_file(as_markdown([table]))
    files["tex"] = _encode_text_file(as_latex([table]))
    yield FigureFiles(f"{folder}/table-2", table.title, files)


def _encode_text_file(text: str) -> bytes:
    return f"{text}\n".encode()
