"""Writes the commands that repeat a study, and those that add what a leaderboard lacks."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from subbench.analysis.leaderboard import Board
from subbench.analysis.loaded_study import SourceStudy
from subbench.core.grouping import group_items
from subbench.core.sequences import unique
from subbench.core.wording import plural
from subbench.reporting.blocks import Command
from subbench.reporting.views.command_line import build_command
from subbench.store.records import AxisRecord, ModelRecord, StudyRecord
from subbench.study.settings import SHARED_SETTINGS

_CAVEATS_BY_SETTING = {
    "python_objects": "This study was given objects from Python, so the command needs plugins of the same names.",
    "plugin": "The command runs the code in its --plugin files. Read them first if the store is not yours.",
    "censored": "Folders and private options (***) were left out of this command when it was published. Put in yours.",
}


@dataclass(frozen=True)
class _Omission:
    """A model that lacks some or all of its cells on a board. `source` is the study whose command can add them."""

    board: Board
    model: ModelRecord
    source: SourceStudy


def commands_to_reproduce(study: StudyRecord) -> list[str]:
    """Return the study's commands, and then their caveats.

    An axis's sizes may have been cut to fit, so only axes that have the same sizes share a command.
    """
    axes_by_sizes = group_items(study.axes, _list_sizes)
    commands = [
        _build_rerun(study, {"axis": [axis.unmatched_name for axis in axes], "sizes": sizes})
        for sizes, axes in axes_by_sizes.items()
    ]
    return [*commands, *_list_caveats(study)]


def _list_sizes(axis: AxisRecord) -> tuple[int | str, ...]:
    return (*axis.design.sizes, "all") if axis.design.all_examples else tuple(axis.design.sizes)


def commands_for_missing(boards: Sequence[Board], to_share: bool = False) -> Iterator[str]:
    """For each model, yield a sentence on what the boards lack of it, the command that adds it, and its caveats.

    Text that is `to_share` names no folder above a published copy.
    """
    omissions = [omission for board in boards for omission in _find_omissions(board)]
    for group in group_items(omissions, _what_one_command_shares).values():
        source = group[0].source
        folder = Path(source.folder.resolve().name) if to_share and source.published else source.folder
        yield _describe_omissions(group)
        yield _build_rerun(source.record, _settings_to_fill(group), folder)
        yield from _list_caveats(source.record)


def _find_omissions(board: Board) -> list[_Omission]:
    unfinished = [model.matrix.model for model in board.ranked if model.matrix.unscored]
    return [_Omission(board, model, _find_source(board, model)) for model in (*board.absent, *unfinished)]


def _what_one_command_shares(omission: _Omission) -> Hashable:
    board = omission.board
    return id(omission.source), omission.model.name, board.size, board.metric.key, board.axis.matched_on


def _describe_omissions(omissions: Sequence[_Omission]) -> str:
    board = omissions[0].board
    subject = f"{omissions[0].model.name} on {board.study.dataset}"
    if board.study.trains:
        subject += f" at size {board.size:,}"
    missing = ", ".join(map(_name_missing_cells, omissions))
    return f"Missing for {subject}, by {board.metric.name}: {missing}. To add it:"


def _name_missing_cells(omission: _Omission) -> str:
    """Name the board's axis, with a count of the cells that are missing if they were ever planned."""
    axis = omission.board.axis.name or "all"
    matrix = next((matrix for matrix in omission.board.matrices if matrix.model == omission.model), None)
    if matrix is None:
        return axis
    planned = sum(len(by_seed) for by_seed in matrix.cells.values())
    return f"{matrix.unscored:,} of the {plural(planned, 'cell')} of {axis}"


def _settings_to_fill(omissions: Sequence[_Omission]) -> dict[str, Any]:
    """Return the changes to the source study's settings that make it run the missing cells."""
    board = omissions[0].board
    model = omissions[0].model
    study = omissions[0].source.record
    seeds = [cell.seed for cell in board.study.cells if cell.model == model.name]
    return {
        "axis": [_find_original_axis_name(omission.board) for omission in omissions],
        "match": board.axis.matched_on,
        "train_on": [],
        "metric": unique(metric.name for metric in (*study.metrics, board.metric)),
        "sizes": (board.size,),
        "seeds": max(seeds, default=study.settings.get("seeds")),
        **_settings_for_one_model(study, model),
    }


def _find_source(board: Board, model: ModelRecord) -> SourceStudy:
    """Return the model's latest study that has the board's axis, or else its latest study."""
    sources = [source for source in board.loaded.sources if _find_model_index(source.record, model) is not None]
    with_axis = [source for source in sources if any(axis.key == board.axis.key for axis in source.record.axes)]
    return (with_axis or sources)[-1]


def _find_original_axis_name(board: Board) -> str:
    """Return the name that the board's axis was run under. Merging may have added a number to it."""
    axes = (axis for source in board.loaded.sources for axis in source.record.axes)
    return next((axis.unmatched_name for axis in axes if axis.key == board.axis.key), board.axis.name)


def _settings_for_one_model(study: StudyRecord, model: ModelRecord) -> dict[str, list[Any]]:
    """Return the changes to the study's settings that leave out its other models."""
    specs = study.list_model_specs()
    if specs is None:
        return {}
    setting, spec = specs[_find_model_index(study, model) or 0]
    return {"model": [], "predictions": [], setting: [spec]}


def _find_model_index(study: StudyRecord, model: ModelRecord) -> int | None:
    """Find the model among the study's models. Merging may have changed its name, so that only breaks a tie."""
    identity = model.key, model.origin
    indexes = [index for index, other in enumerate(study.models) if (other.key, other.origin) == identity]
    return max(indexes, key=lambda index: study.models[index].name == model.name, default=None)


def _build_rerun(study: StudyRecord, changes: Mapping[str, Any], out: Path | None = None) -> Command:
    """Return the study's command with these changes, and without the settings that belong to its machine."""
    machine_settings = dict.fromkeys((*SHARED_SETTINGS, "keep_models")) | {"out": out}
    verb = "run" if study.trains else "eval"
    return build_command(verb, {**study.settings, **changes, **machine_settings})


def _list_caveats(study: StudyRecord) -> list[str]:
    return [caveat for setting, caveat in _CAVEATS_BY_SETTING.items() if study.settings.get(setting)]
