"""Says what a store holds, and what a removal takes from it."""

from collections.abc import Sequence
from typing import Any

from subbench.core.wording import join_words, plural
from subbench.reporting.blocks import Block, Table
from subbench.reporting.results import Results
from subbench.store.inventory import StudyUse
from subbench.store.records import StudyRecord
from subbench.store.remove import SHORT_KEY, Removal
from subbench.study.settings import Format

LIST_COLUMNS = ("study", "created", "verb", "dataset", "models", "axes", "cells", "finished", "bytes", "own_bytes")
REMOVAL_COLUMNS = ("study", "created", "dataset", "models", "axes", "whole", "removed")
_ENTRY_NOUNS = {"cells": "cell", "models": "kept model", "tests": "test set"}


def store_list_results(folder: str, studies: Sequence[StudyUse], total_bytes: int, format: Format) -> Results:
    rows = [_make_list_row(use) for use in studies]
    if not studies:
        return Results(LIST_COLUMNS, rows, [f"{folder} holds no study."], format=format)
    lines = []
    for use in studies:
        study = use.study
        summary = _describe(study, [model.name for model in study.models], [axis.name for axis in study.axes])
        cells = f"{use.finished_count:,}"
        if use.finished_count < use.cell_count:
            cells += f" of {use.cell_count:,}"
        lines.append([use.key[:SHORT_KEY], _format_date(study), summary, cells, _format_bytes(use.byte_count)])
    title = f"The studies in {folder}, which takes {_format_bytes(total_bytes)}"
    table = Table(title, ["study", "date (UTC)", "what", "cells", "disk"], [lines], text_columns=3, wrapping_column=2)
    notes = []
    if any(use.own_byte_count < use.byte_count for use in studies):
        notes.append("What several studies share counts for each of them.")
    return Results(LIST_COLUMNS, rows, [table], notes, format)


def _make_list_row(use: StudyUse) -> dict[str, Any]:
    study = use.study
    return {
        "study": use.key,
        "created": study.created,
        "verb": _name_verb(study),
        "dataset": study.dataset,
        "models": ", ".join(model.name for model in study.models),
        "axes": ", ".join(axis.name for axis in study.axes),
        "cells": use.cell_count,
        "finished": use.finished_count,
        "bytes": use.byte_count,
        "own_bytes": use.own_byte_count,
    }


def removal_results(folder: str, removal: Removal, is_done: bool, format: Format) -> Results:
    """Say what a removal would take or, if it `is_done`, what it took."""
    rows = []
    lines = []
    for part in removal.studies:
        is_whole = not part.remains
        values = part.key, part.study.created, part.study.dataset, ", ".join(part.models), ", ".join(part.axes)
        rows.append(dict(zip(REMOVAL_COLUMNS, (*values, is_whole, is_done), strict=True)))
        summary = _describe(part.study, part.models, part.axes)
        lines.append([part.key[:SHORT_KEY], _format_date(part.study), summary, "all" if is_whole else "a part"])
    title = f"{'Removed' if is_done else 'To remove'} from {folder}"
    table = Table(title, ["study", "date (UTC)", "what", "of the study"], [lines], text_columns=4, wrapping_column=2)
    blocks: list[Block] = [table, _sum_up(removal, is_done)]
    return Results(REMOVAL_COLUMNS, rows, blocks, format=format)


def _sum_up(removal: Removal, is_done: bool) -> str:
    counts = {noun: removal.count_entries(kind) for kind, noun in _ENTRY_NOUNS.items()}
    deleted = join_words(plural(count, noun) for noun, count in counts.items() if count) or "no cell"
    sentence = f"That {'deleted' if is_done else 'deletes'} {deleted} ({_format_bytes(removal.byte_count)})."
    if removal.shared_cell_count:
        sentence += f" Kept, since still in use: {plural(removal.shared_cell_count, 'cell')}."
    return sentence


def _describe(study: StudyRecord, models: Sequence[str], axes: Sequence[str]) -> str:
    summary = f"{_name_verb(study)} of {', '.join(models)} on {study.dataset}"
    return f"{summary}, by {', '.join(axes)}" if any(axes) else summary


def _name_verb(study: StudyRecord) -> str:
    return "run" if study.trains else "eval"


def _format_date(study: StudyRecord) -> str:
    return study.created[: len("2000-01-01T00:00")].replace("T", " ")


def _format_bytes(count: int) -> str:
    for unit, size in ("GB", 1e9), ("MB", 1e6):
        if count >= size:
            return f"{count / size:,.1f} {unit}"
    return f"{count / 1e3:.0f} kB"
