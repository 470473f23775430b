"""A report's HTML page. It holds all that it shows, and asks the network for nothing."""

from base64 import b64encode
from collections.abc import Sequence
from hashlib import sha256
from importlib.resources import files
from typing import Any

import jinja2

from subbench.analysis.leaderboard import build_boards, default_boards
from subbench.analysis.loaded_study import LoadedStudy
from subbench.analysis.matrix import Matrix
from subbench.core.grouping import group_items
from subbench.reporting.blocks import Command, Number, escape_controls
from subbench.reporting.figures import charts
from subbench.reporting.figures.files import FigureFiles
from subbench.reporting.html import methods, sketches
from subbench.reporting.html.highlight import highlight_answers
from subbench.reporting.html.sections import Section
from subbench.reporting.views import leaderboard, numbers, sentences
from subbench.reporting.views.notes import studies_of, study_notes
from subbench.reporting.views.rerun_commands import commands_for_missing, commands_to_reproduce
from subbench.store.records import StudyRecord

QUOTATION_NOTICE = (
    "This report quotes the dataset: passages, questions and answers. Check its licence before you share the page."
)


def render_page(matrices: Sequence[Matrix], stories: Sequence[Section], prints: Sequence[FigureFiles]) -> str:
    found = build_boards(matrices)
    shown = default_boards(found)
    by_data = group_items((matrix for matrix in matrices if matrix.entries), lambda matrix: matrix.study.data)
    script = (files(__package__) / "templates" / "page.js").read_text("utf-8")
    return (
        _environment()
        .get_template("page.html")
        .render(
            datasets=list(dict.fromkeys(matrix.study.dataset for matrix in matrices)),
            quotes=QUOTATION_NOTICE if quotes_dataset(stories) else "",
            boards=found,
            featured=shown,
            stories=stories,
            prints=prints,
            notes=study_notes(matrices),
            missing=list(commands_for_missing(shown, to_share=True)),
            paragraphs=[methods.methods_paragraph(group) for group in by_data.values()],
            studies=[(study, methods.settings_table(study, loaded)) for study, loaded in _sources(matrices)],
            choices=_choices(matrices),
            script=script,
            script_hash=b64encode(sha256(script.encode()).digest()).decode(),
        )
    )


def quotes_dataset(stories: Sequence[Section]) -> bool:
    return any(contrasts.drawn for story in stories for contrasts in story.contrasts)


def _sources(matrices: Sequence[Matrix]) -> list[tuple[StudyRecord, LoadedStudy]]:
    """The studies behind `matrices`, without those that a later one repeats in full."""
    keys = {key for matrix in matrices for row in matrix.cells.values() for key in row.values()}
    kept: list[tuple[StudyRecord, set[object]]] = []
    loaded_by_data = {loaded.record.data: loaded for loaded in studies_of(matrices)}
    sources = [source.record for loaded in loaded_by_data.values() for source in loaded.sources]
    for study in sorted(sources, key=lambda study: study.created, reverse=True):
        work: set[object] = {(cell.axis, cell.key, metric.key) for cell in study.cells for metric in study.metrics}
        if any(cell.key in keys for cell in study.cells) and not any(work <= other for _, other in kept):
            kept.append((study, work))
    return [(study, loaded_by_data[study.data]) for study, _ in reversed(kept)]


def _choices(matrices: Sequence[Matrix]) -> dict[str, list[Any]]:
    return {
        "dataset": list(dict.fromkeys(matrix.study.dataset for matrix in matrices)),
        "axis": list(dict.fromkeys(matrix.axis.name for matrix in matrices if matrix.axis.name)),
        "metric": list(dict.fromkeys(matrix.metric.name for matrix in matrices)),
        "size": sorted({matrix.size for matrix in matrices if matrix.size}),
    }


def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("subbench.reporting.html"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(
        charts=charts,
        sentences=sentences,
        leaderboard=leaderboard,
        sketches=sketches,
        highlight_answers=highlight_answers,
        commands_to_reproduce=commands_to_reproduce,
        numbers=numbers,
    )
    environment.filters.update(plain=escape_controls, grouped="{:,}".format)
    environment.tests.update(command=lambda block: isinstance(block, Command), score=lambda cell: type(cell) is Number)
    return environment
