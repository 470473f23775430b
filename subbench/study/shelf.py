"""Several stores, read as one."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from subbench.core.errors import SubbenchError
from subbench.core.specs import with_options
from subbench.study.records import AxisRecord, CellRecord, StudyRecord
from subbench.study.store import Store

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

Key = TypeVar("Key", bound=Hashable)


class Shelf:
    """A cell that two stores have is read from the one that has scored it most, or else the first."""

    def __init__(self, folders: Sequence[Path]) -> None:
        for folder in folders:
            if not (folder.expanduser() / "store.json").is_file():
                raise SubbenchError(f"{folder} is no subbench store. Give a folder that `subbench run` has written.")
        self._stores = [Store(folder) for folder in folders]
        self._studies = [(study, store) for store in self._stores for study in store.studies()]
        self._partitions = {axis.partition: store for study, store in self._studies for axis in study.axes}

    def studies(self) -> list[StudyRecord]:
        """One for each pair of training and test data, with the cells of all the studies that used it."""
        groups: dict[tuple[str | None, str], list[StudyRecord]] = defaultdict(list)
        for study in sorted((study for study, _ in self._studies), key=lambda study: study.created):
            groups[study.train, study.test].append(study)
        latest = {key: group[-1] for key, group in groups.items() if key[0]}
        names = _distinct({key: (s.dataset, {"eval_size": s.settings.get("eval_size")}) for key, s in latest.items()})
        return [replace(_merged(group), dataset=names.get(key, group[-1].dataset)) for key, group in groups.items()]

    def test_subdomains(self, partition: str) -> list[str | None]:
        return self._partitions[partition].test_subdomains(partition)

    def has_scores(self, cell: str, metric: str) -> bool:
        return any(store.has_scores(cell, metric) for store in self._holding(cell))

    def scores(self, cell: str, metric: str) -> "NDArray[np.float64]":
        return next(store.scores(cell, metric) for store in self._holding(cell))

    def has_cell(self, cell: str) -> bool:
        return bool(self._holding(cell))

    def predicted_words(self, cell: str) -> list[int]:
        return self._holding(cell)[0].predicted_words(cell)

    def _holding(self, cell: str) -> list[Store]:
        # Only one: two machines' predictions for one cell can differ, and their scores must not be mixed.
        holders = [store for store in self._stores if store.has_cell(cell)]
        return [max(holders, key=lambda store: store.metrics_scored(cell))] if len(holders) > 1 else holders


def _merged(studies: Sequence[StudyRecord]) -> StudyRecord:
    """Models and axes are told apart by what they are. The latest name holds."""
    models = {model.key: model for study in studies for model in study.models}
    axes = {_axis_key(axis): axis for study in studies for axis in study.axes}
    model_names = _distinct({key: (model.name, model.options) for key, model in models.items()})
    axis_names = _distinct({key: (axis.name, {}) for key, axis in axes.items()})
    cells: dict[CellRecord, None] = {}
    for study in studies:
        model_of = {model.name: model_names[model.key] for model in study.models}
        axis_of = {axis.name: axis_names[_axis_key(axis)] for axis in study.axes}
        cells |= dict.fromkeys(replace(c, model=model_of[c.model], axis=axis_of[c.axis]) for c in study.cells)
    return replace(
        studies[-1],
        axes=[replace(axis, name=axis_names[key]) for key, axis in axes.items()],
        models=[replace(model, name=model_names[key]) for key, model in models.items()],
        metrics=list({metric.name: metric for study in studies for metric in study.metrics}.values()),
        cells=list(cells),
        notes=list(dict.fromkeys(note for study in studies for note in study.notes)),
    )


def _axis_key(axis: AxisRecord) -> Hashable:
    return axis.partition, *axis.subdomains


def _distinct(named: Mapping[Key, tuple[str, Mapping[str, Any]]]) -> dict[Key, str]:
    """Things that share a name get the options in which they differ, or else a number."""
    seen: Counter[str] = Counter()
    result = {}
    for key, (name, options) in named.items():
        namesakes = [theirs for other, theirs in named.values() if other == name]
        own = {k: v for k, v in options.items() if v is not None and any(theirs.get(k) != v for theirs in namesakes)}
        name = with_options(name, own)
        seen[name] += 1
        result[key] = name if seen[name] == 1 else f"{name} ({seen[name]})"
    return result
