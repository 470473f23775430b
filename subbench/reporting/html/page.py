"""Renders a report's HTML page. It holds all that it shows, and asks the network for nothing."""

from base64 import b64encode
from collections.abc import Sequence
from hashlib import sha256
from importlib.resources import files
from typing import Any

import jinja2

from subbench.analysis.leaderboard import build_boards, build_row_boards, default_boards
from subbench.analysis.matrix import Matrix
from subbench.core.grouping import group_items
from subbench.core.sequences import unique
from subbench.core.wording import plural
from subbench.reporting.blocks import Command, Number, escape_controls
from subbench.reporting.figures import charts, draw_chart
from subbench.reporting.figures.files import FigureFiles
from subbench.reporting.html.highlight import highlight_answers
from subbench.reporting.html.inline_svg import SvgInliner
from subbench.reporting.html.methods import write_methods_paragraph
from subbench.reporting.html.sections import Section
from subbench.reporting.html.study_settings import list_studies
from subbench.reporting.views import crossed_axis_gaps, leaderboard, mixtures, numbers, sentences
from subbench.reporting.views.notes import collect_study_notes
from subbench.reporting.views.rerun_commands import commands_for_missing, commands_to_reproduce
from subbench.reporting.views.row_boards import tabulate_row_boards

QUOTATION_NOTICE = (
    "This report quotes the dataset: passages, questions and answers. Check its licence before you share the page."
)


def render_page(matrices: Sequence[Matrix], sections: Sequence[Section], figures: Sequence[FigureFiles]) -> str:
    """Return the page's HTML. It links to the `figures`, whose files are to lie beside it."""
    boards = build_boards(matrices)
    main_boards = default_boards(boards)
    complete_matrices = [matrix for matrix in matrices if matrix.entries or matrix.finished_rows_beside_the_gap]
    complete_by_data = group_items(complete_matrices, lambda matrix: matrix.study.data)
    script = (files(__package__) / "templates" / "page.js").read_text("utf-8")
    template = _make_environment().get_template("page.html")
    return template.render(
        datasets=unique(matrix.study.dataset for matrix in matrices),
        quotation_notice=QUOTATION_NOTICE if quotes_dataset(sections) else "",
        filter_choices=_list_filter_choices(matrices),
        boards=boards,
        main_boards=main_boards,
        row_tables=list(tabulate_row_boards(build_row_boards(matrices))),
        sections=sections,
        notes=collect_study_notes(matrices),
        missing=list(commands_for_missing(main_boards, to_share=True)),
        methods_paragraphs=[write_methods_paragraph(group) for group in complete_by_data.values()],
        studies=list_studies(matrices),
        figures=figures,
        script=script,
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
    )


def quotes_dataset(sections: Sequence[Section]) -> bool:
    """Return whether the page will show any of the dataset's text."""
    return any(examples.drawn for section in sections for examples in section.error_examples)


def _list_filter_choices(matrices: Sequence[Matrix]) -> dict[str, list[Any]]:
    return {
        "dataset": unique(matrix.study.dataset for matrix in matrices),
        "axis": unique(matrix.axis.name for matrix in matrices if matrix.axis.name),
        "metric": unique(matrix.metric.name for matrix in matrices),
        "size": sorted({matrix.size for matrix in matrices if matrix.trained}),
    }


def _make_environment() -> jinja2.Environment:
    """Return the environment for one page, with all that its templates call."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("subbench.reporting.html"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(
        charts=charts,
        draw_chart=draw_chart,
        leaderboard=leaderboard,
        crossed_axis_gaps=crossed_axis_gaps,
        mixtures=mixtures,
        numbers=numbers,
        sentences=sentences,
        commands_to_reproduce=commands_to_reproduce,
        highlight_answers=highlight_answers,
        plural=plural,
    )
    environment.filters.update(plain=escape_controls, thousands="{:,}".format, inline_svg=SvgInliner().inline)
    environment.tests.update(
        command=lambda block: isinstance(block, Command),
        table_number=lambda value: isinstance(value, Number),
    )
    return environment
