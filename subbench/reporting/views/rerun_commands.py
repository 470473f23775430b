"""The commands that made a study, and those that would fill its holes."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from subbench.analysis.leaderboard import Board
from subbench.analysis.loaded_study import SourceStudy
from subbench.core.grouping import group_items
from subbench.core.wording import plural
from subbench.reporting.blocks import Command
from subbench.reporting.views.command_line import command_line
from subbench.store.records import AxisRecord, ModelRecord, StudyRecord
from subbench.study.settings import SHARED_SETTINGS

_CAVEATS = {
    "python_objects": "This study was given objects from Python, so the command needs plugins of the same names.",
    "plugin": "The command runs the code in its --plugin files. Read them first if the store is not yours.",
    "censored": "Folders and private options (***) were left out of this command when it was published. Put in yours.",
}


def commands_to_reproduce(study: StudyRecord) -> list[str]:
    """One command for all the axes that have the same sizes, since sizes may have been cut to fit."""
    by_sizes = group_items(
        (axis.name for axis in study.axes), lambda name: tuple(sorted({c.size for c in study.cells if c.axis == name}))
    )
    commands = [_command(study, {"axis": axes, "sizes": sizes}) for sizes, axes in by_sizes.items()]
    return [*commands, *_caveats(study)]


def commands_for_missing(boards: Sequence[Board], to_share: bool = False) -> Iterator[str]:
    """For each model, a sentence on what `boards` lack of it, and the command that adds it.

    Text that is `to_share` names no folder above a published copy.
    """
    holes: dict[tuple[object, ...], list[tuple[Board, ModelRecord]]] = defaultdict(list)
    for board in boards:
        unfinished = [entry.matrix.model for entry in board.ranked if entry.matrix.unscored]
        for model in (*board.absent, *unfinished):
            source = _source(board, model)
            holes[id(source), model.name, board.size, board.metric.key].append((board, model))
    for of_model in holes.values():
        (board, model), lacks = of_model[0], ", ".join(_lack(*hole) for hole in of_model)
        source = _source(board, model)
        study = source.record
        folder = Path(source.folder.resolve().name) if to_share and source.published else source.folder
        size = f" at size {board.size:,}" if board.size else ""
        yield f"Missing for {model.name} on {board.study.dataset}{size}, by {board.metric.name}: {lacks}. To add it:"
        seeds = [cell.seed for cell in board.study.cells if cell.model == model.name]
        changes = {
            "axis": [_own_name(other.axis, other) for other, _ in of_model],
            "metric": list(dict.fromkeys([*(metric.name for metric in study.metrics), board.metric.name])),
            "sizes": (board.size,),
            "seeds": max(seeds, default=study.settings.get("seeds")),
            **_only(study, model),
        }
        yield _command(study, changes, folder)
        yield from _caveats(study)


def _caveats(study: StudyRecord) -> list[str]:
    return [said for setting, said in _CAVEATS.items() if study.settings.get(setting)]


def _lack(board: Board, model: ModelRecord) -> str:
    axis = board.axis.name or "all"
    for matrix in (matrix for matrix in board.matrices if matrix.model == model):
        return f"{matrix.unscored:,} of the {plural(sum(map(len, matrix.cells.values())), 'cell')} of {axis}"
    return axis


def _source(board: Board, model: ModelRecord) -> SourceStudy:
    """The model's latest study, and of those one with the board's axis, if there is any."""
    sources = [source for source in board.loaded.sources if _place(model, source.record) is not None]
    return max(reversed(sources), key=lambda source: board.axis.key in (axis.key for axis in source.record.axes))


def _own_name(axis: AxisRecord, board: Board) -> str:
    """Before merging numbered it."""
    return next(own.name for source in board.loaded.sources for own in source.record.axes if own.key == axis.key)


def _only(study: StudyRecord, model: ModelRecord) -> dict[str, list[Any]]:
    """The setting that gives this one of the study's models."""
    given = [(name, spec) for name in ("model", "predictions") for spec in study.settings.get(name) or ()]
    if len(given) != len(study.models):  # One was given twice.
        return {}
    name, spec = given[_place(model, study) or 0]
    return {"model": [], "predictions": [], name: [spec]}


def _place(model: ModelRecord, study: StudyRecord) -> int | None:
    """Among the study's models. Merging may have changed its name."""
    places = [at for at, other in enumerate(study.models) if (other.key, other.origin) == (model.key, model.origin)]
    return max(places, key=lambda at: study.models[at].name == model.name, default=None)


def _command(study: StudyRecord, changes: Mapping[str, Any], out: Path | None = None) -> Command:
    of_the_machine = dict.fromkeys((*SHARED_SETTINGS, "keep_models")) | {"out": out}
    return command_line("run" if study.trains else "eval", {**study.settings, **changes, **of_the_machine})
