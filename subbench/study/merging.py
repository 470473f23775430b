"""Merges studies that can be compared, and gives other names to what only looks the same."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from subbench.core.grouping import grouped
from subbench.core.specs import with_options
from subbench.core.words import listed
from subbench.study.records import CellRecord, StudyRecord

Key = TypeVar("Key", bound=Hashable)


def merged(studies: Iterable[StudyRecord]) -> list[StudyRecord]:
    """One for each pair of training and test data. Its notes say what is kept apart, and why. Give the oldest first."""
    groups = grouped(studies, lambda study: study.data)
    result = []
    for trained in (True, False):
        latest = {key: group[-1] for key, group in groups.items() if bool(key[0]) == trained}
        names = _distinct({key: (s.dataset, {"eval_size": s.settings.get("eval_size")}) for key, s in latest.items()})
        namesakes = _namesakes({key: study.dataset for key, study in latest.items()})
        for key, name in names.items():
            notes = [
                f"{_quoted(names[one] for one in keys)} are kept apart: {_data_difference(keys)}."
                for keys in namesakes
                if key in keys
            ]
            study = _merged(groups[key])
            result.append(replace(study, dataset=name, notes=[*notes, *study.notes]))
    return result


def _data_difference(keys: Sequence[tuple[str | None, str]]) -> str:
    sides = [side for at, side in enumerate(("training", "test")) if len({key[at] for key in keys}) > 1]
    return f"their {' and '.join(sides)} examples differ"


def _merged(studies: Sequence[StudyRecord]) -> StudyRecord:
    """Models and axes are told apart by what they are. The latest name holds."""
    models = {model.key: model for study in studies for model in study.models}
    axes = {axis.key: axis for study in studies for axis in study.axes}
    model_names = _distinct({key: (model.name, model.options) for key, model in models.items()})
    axis_names = _distinct({key: (axis.name, {}) for key, axis in axes.items()})
    cells: dict[CellRecord, None] = {}
    for study in studies:
        model_of = {model.name: model_names[model.key] for model in study.models}
        axis_of = {axis.name: axis_names[axis.key] for axis in study.axes}
        cells |= dict.fromkeys(replace(c, model=model_of[c.model], axis=axis_of[c.axis]) for c in study.cells)
    if studies[-1].train is None:  # With no training, one cell serves every axis.
        cells = dict.fromkeys(replace(cell, axis=name) for name in axis_names.values() for cell in cells)
    apart = [
        *(
            f"{_quoted(axis_names[key] for key in keys)} are kept apart: their subdomains differ."
            for keys in _namesakes({key: axis.name for key, axis in axes.items()})
        ),
        *(
            f"{_quoted(model_names[key] for key in keys)} are separate entries: they differ in their options, "
            "or in their version of the model or its trainer."
            for keys in _namesakes({key: model.name for key, model in models.items()})
        ),
    ]
    groupings = {study.group_by for study in studies}  # One study's choice must not narrow the others' intervals.
    return replace(
        studies[-1],
        axes=[replace(axis, name=axis_names[key]) for key, axis in axes.items()],
        models=[replace(model, name=model_names[key]) for key, model in models.items()],
        metrics=list({metric.name: metric for study in studies for metric in study.metrics}.values()),
        cells=list(cells),
        notes=list(dict.fromkeys([*apart, *(note for study in studies for note in study.notes)])),
        settings={"group_by": groupings.pop() if len(groupings) == 1 else None},
        f1=next((study.f1 for study in reversed(studies) if study.f1), None),
    )


def _distinct(named: Mapping[Key, tuple[str, Mapping[str, Any]]]) -> dict[Key, str]:
    """Things that share a name get the options in which they differ, or else a number."""
    seen: Counter[str] = Counter()
    result: dict[Key, str] = {}
    for key, (name, options) in named.items():
        namesakes = [theirs for other, theirs in named.values() if other == name]
        own = {k: v for k, v in options.items() if v is not None and any(theirs.get(k) != v for theirs in namesakes)}
        name = unique = with_options(name, own)
        while unique in result.values():
            seen[name] += 1
            unique = f"{name} ({seen[name] + 1})"
        result[key] = unique
    return result


def _namesakes(names: Mapping[Key, str]) -> list[list[Key]]:
    return [keys for keys in grouped(names, names.__getitem__).values() if len(keys) > 1]


def _quoted(names: Iterator[str]) -> str:
    return listed(f"'{name}'" for name in names)
