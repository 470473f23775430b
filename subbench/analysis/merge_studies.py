"""Merges studies that can be compared, and gives other names to what only looks the same."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from subbench.analysis.model_versions import ModelId, Version, model_versions
from subbench.core.grouping import group_items
from subbench.core.options import options_of
from subbench.core.recipe import Recipe
from subbench.core.specs import with_options
from subbench.core.wording import join_words
from subbench.store.records import CellRecord, StudyRecord

Key = TypeVar("Key", bound=Hashable)


def merge_studies(studies: Sequence[StudyRecord], with_older: bool = False) -> list[StudyRecord]:
    """One for each pair of training and test data. Its notes say what is kept apart, and why. Give the oldest first."""
    groups = group_items(studies, lambda study: study.data)
    result = []
    for trained in (True, False):
        latest = _newest_first((study.data, study) for study in studies if bool(study.train) == trained)
        names = _distinct({key: (s.dataset, {"eval_size": s.settings.get("eval_size")}) for key, s in latest.items()})
        namesakes = _namesakes({key: study.dataset for key, study in latest.items()})
        for key in (key for key in groups if key in names):
            notes = [
                f"{_quoted(names[one] for one in keys)} are kept apart: {_data_difference(keys)}."
                for keys in namesakes
                if key in keys
            ]
            study = _merged(groups[key], with_older)
            result.append(replace(study, dataset=names[key], notes=[*notes, *study.notes]))
    return result


def _data_difference(keys: Sequence[tuple[str | None, str]]) -> str:
    sides = [side for at, side in enumerate(("training", "test")) if len({key[at] for key in keys}) > 1]
    return f"their {' and '.join(sides)} examples differ"


def _merged(studies: Sequence[StudyRecord], with_older: bool) -> StudyRecord:
    """Models and axes are told apart by what they are. Of several that share a name, the newest has it."""
    versions = model_versions(studies)
    model_names = _model_names(versions, with_older)
    axes = {axis.key: axis for study in studies for axis in study.axes}
    newest_axes = _newest_first((axis.key, axis) for study in studies for axis in study.axes)
    axis_names = _distinct({key: (axis.name, {}) for key, axis in newest_axes.items()})

    cells: dict[CellRecord, None] = {}
    notes = [
        f"{_quoted(axis_names[key] for key in keys)} are kept apart: their subdomains differ."
        for keys in _namesakes({key: axis.name for key, axis in newest_axes.items()})
    ]
    notes += _about_older(versions, with_older)
    notes += _about_changed_metrics(studies)
    for study in studies:
        model_of = {model.name: model_names.get((model.key, model.name)) for model in study.models}
        axis_of = {axis.name: axis_names[axis.key] for axis in study.axes}
        for cell in study.cells:
            if name := model_of[cell.model]:
                cells[replace(cell, model=name, axis=axis_of[cell.axis])] = None
        notes += _notes_that_hold(study, model_of)
    if studies[-1].train is None:  # With no training, one cell serves every axis.
        cells = dict.fromkeys(replace(cell, axis=name) for name in axis_names.values() for cell in cells)
    shown = [version for version in versions if version.ids[0] in model_names]
    return replace(
        studies[-1],
        axes=[replace(axis, name=axis_names[key]) for key, axis in axes.items()],
        models=[replace(version.model, name=model_names[version.ids[0]]) for version in shown],
        metrics=list({metric.name: metric for study in studies for metric in study.metrics}.values()),
        cells=list(cells),
        notes=list(dict.fromkeys(notes)),
        settings={},
        f1=next((study.f1 for study in reversed(studies) if study.f1), None),
    )


def _model_names(versions: Sequence[Version], with_older: bool) -> dict[ModelId, str]:
    """An outdated version has no name unless it is asked for."""
    current: dict[int, tuple[str, Mapping[str, Any]]] = {}
    outdated: dict[int, tuple[str, Mapping[str, Any]]] = {}
    for at, version in sorted(enumerate(versions), key=lambda pair: pair[1].age):
        recipe = {name: value for name, value in version.model.options.items() if name in options_of(Recipe)}
        if not version.is_outdated:
            current[at] = version.model.name, recipe
        elif with_older:
            outdated[at] = f"{version.model.name} (older)", {}
    names = _distinct(current | outdated)
    return {model_id: name for at, name in names.items() for model_id in versions[at].ids}


def _about_older(versions: Sequence[Version], with_older: bool) -> Iterator[str]:
    for name, count in Counter(version.model.name for version in versions if version.is_outdated).items():
        if not with_older:
            yield f"'{name}' stands for its newest result. Left out: {count:,} older, which --older shows."


def _about_changed_metrics(studies: Sequence[StudyRecord]) -> Iterator[str]:
    names = {metric.key: metric.name for study in studies for metric in study.metrics}
    for keys in _namesakes(names):
        yield f"The metric '{names[keys[0]]}' has changed between studies. Only scores by its newest form are used."


def _notes_that_hold(study: StudyRecord, model_of: Mapping[str, str | None]) -> Iterator[str]:
    """A note that opens with a model's name is about that model, and goes where it goes."""
    if not any(model_of.values()):
        return
    for note in study.notes:
        subject = next((name for name in model_of if note.startswith(f"{name}: ")), None)
        if subject is None:
            yield note
        elif name := model_of[subject]:
            yield name + note.removeprefix(subject)


def _newest_first(pairs: Iterable[tuple[Key, Any]]) -> dict[Key, Any]:
    """The last value of each key, in the order of those."""
    newest: dict[Key, Any] = {}
    for key, value in reversed(list(pairs)):
        newest.setdefault(key, value)
    return newest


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
    return [keys for keys in group_items(names, names.__getitem__).values() if len(keys) > 1]


def _quoted(names: Iterator[str]) -> str:
    return join_words(f"'{name}'" for name in names)
