"""Merges studies that can be compared, and gives other names to what only looks the same."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, TypeVar

from subbench.analysis.model_versions import ModelId, ModelVersion, find_model_versions
from subbench.core.grouping import group_items
from subbench.core.options import options_of
from subbench.core.recipe import Recipe
from subbench.core.sequences import unique
from subbench.core.specs import with_options
from subbench.core.wording import join_words
from subbench.store.records import AxisRecord, CellRecord, StudyRecord

Key = TypeVar("Key", bound=Hashable)
Value = TypeVar("Value")
DataKey = tuple[str | None, str]
AxisKey = tuple[str, ...]


class _Name(NamedTuple):
    """A name that something asks for, and options that may tell it from others of that name."""

    text: str
    options: Mapping[str, Any]


def merge_studies(studies: Sequence[StudyRecord], with_older: bool = False) -> list[StudyRecord]:
    """Return one study for each pair of training and test data. Its notes say what is kept apart, and why.

    Give the studies in the order in which they were run.
    """
    trained = [study for study in studies if study.trains]
    only_tested = [study for study in studies if not study.trains]
    return [*_merge_by_data(trained, with_older), *_merge_by_data(only_tested, with_older)]


def _merge_by_data(studies: Sequence[StudyRecord], with_older: bool) -> Iterator[StudyRecord]:
    newest = _newest_first((study.data, study) for study in studies)
    names = _make_distinct(
        {data: _Name(study.dataset, {"eval_size": study.settings.get("eval_size")}) for data, study in newest.items()}
    )
    namesakes = _find_namesakes({data: study.dataset for data, study in newest.items()})
    for data, group in group_items(studies, lambda study: study.data).items():
        notes = [
            f"{_quote(names[key] for key in keys)} are kept apart: {_describe_difference(keys)}."
            for keys in namesakes
            if data in keys
        ]
        merged = _merge(group, with_older)
        yield replace(merged, dataset=names[data], notes=[*notes, *merged.notes])


def _describe_difference(keys: Sequence[DataKey]) -> str:
    trains, tests = zip(*keys, strict=True)
    splits = [name for name, hashes in (("training", trains), ("test", tests)) if len(set(hashes)) > 1]
    return f"their {' and '.join(splits)} examples differ"


def _merge(studies: Sequence[StudyRecord], with_older: bool) -> StudyRecord:
    """Models and axes are told apart by what they are. Of several that share a name, the newest has it."""
    versions = find_model_versions(studies)
    model_names = _name_models(versions, with_older)
    axes, notes = _merge_axes(studies)
    if not with_older:
        notes += _describe_older_results(versions)
    notes += _describe_renamings(versions, model_names)
    notes += _describe_changed_metrics(studies)

    cells: list[CellRecord] = []
    for study in studies:
        new_model_name = {model.name: model_names.get((model.key, model.name)) for model in study.models}
        new_axis_name = {axis.name: axes[axis.key].name for axis in study.axes}
        for cell in study.cells:
            if model_name := new_model_name[cell.model]:
                cells.append(replace(cell, model=model_name, axis=new_axis_name[cell.axis]))
        notes += _keep_notes(study, new_model_name)
    if not studies[-1].trains:  # With no training, one cell serves every axis.
        cells = [replace(cell, axis=axis.name) for axis in axes.values() for cell in cells]

    shown = [version for version in versions if version.ids[0] in model_names]
    return replace(
        studies[-1],
        axes=list(axes.values()),
        models=[replace(version.model, name=model_names[version.ids[0]]) for version in shown],
        metrics=list({metric.name: metric for study in studies for metric in study.metrics}.values()),
        cells=unique(cells),
        notes=unique(notes),
        settings={},
        f1=next((study.f1 for study in reversed(studies) if study.f1), None),
    )


def _merge_axes(studies: Sequence[StudyRecord]) -> tuple[dict[AxisKey, AxisRecord], list[str]]:
    """Return each distinct axis with all the rows and sizes that any study gave it, and notes on their names."""
    every_axis = [axis for study in studies for axis in study.axes]
    newest = _newest_first((axis.key, axis) for axis in every_axis)
    names = _make_distinct({key: _Name(axis.name, {}) for key, axis in newest.items()})
    axes: dict[AxisKey, AxisRecord] = {}
    for axis in every_axis:
        design = axes[axis.key].design.joined_with(axis.design) if axis.key in axes else axis.design
        axes[axis.key] = replace(axis, name=names[axis.key], design=design)
    notes = [
        f"{_quote(names[key] for key in keys)} are kept apart: their subdomains differ."
        for keys in _find_namesakes({key: axis.name for key, axis in newest.items()})
    ]
    return axes, notes


def _name_models(versions: Sequence[ModelVersion], with_older: bool) -> dict[ModelId, str]:
    """An outdated version gets no name, unless it is asked for."""
    current: dict[int, _Name] = {}
    outdated: dict[int, _Name] = {}
    for index, version in sorted(enumerate(versions), key=lambda pair: pair[1].age):
        model = version.model
        if not version.is_outdated:
            recipe = {name: value for name, value in model.options.items() if name in options_of(Recipe)}
            current[index] = _Name(model.name, recipe)
        elif with_older:
            outdated[index] = _Name(f"{model.name} (older)", {})
    names = _make_distinct(current | outdated)
    return {model_id: name for index, name in names.items() for model_id in versions[index].ids}


def _describe_older_results(versions: Sequence[ModelVersion]) -> Iterator[str]:
    counts = Counter(version.model.name for version in versions if version.is_outdated)
    for name, count in counts.items():
        yield f"'{name}' stands for its newest result. Left out: {count:,} older, which --older shows."


def _describe_renamings(versions: Sequence[ModelVersion], names: Mapping[ModelId, str]) -> Iterator[str]:
    for version in versions:
        old_names = [name for _, name in version.ids if name != version.model.name]
        if old_names and version.ids[0] in names:
            yield f"'{names[version.ids[0]]}' is the model that earlier studies called {_quote(old_names)}."


def _describe_changed_metrics(studies: Sequence[StudyRecord]) -> Iterator[str]:
    names = {metric.key: metric.name for study in studies for metric in study.metrics}
    for keys in _find_namesakes(names):
        yield f"The metric '{names[keys[0]]}' has changed between studies. Only scores by its newest form are used."


def _keep_notes(study: StudyRecord, new_model_name: Mapping[str, str | None]) -> Iterator[str]:
    """A note that opens with a model's name is about that model, and is renamed or left out with it."""
    if not any(new_model_name.values()):
        return
    for note in study.notes:
        subject = next((name for name in new_model_name if note.startswith(f"{name}: ")), None)
        if subject is None:
            yield note
        elif new_name := new_model_name[subject]:
            yield new_name + note.removeprefix(subject)


def _newest_first(pairs: Iterable[tuple[Key, Value]]) -> dict[Key, Value]:
    """Return the last value of each key, the latest of those first."""
    newest: dict[Key, Value] = {}
    for key, value in reversed(list(pairs)):
        newest.setdefault(key, value)
    return newest


def _make_distinct(names: Mapping[Key, _Name]) -> dict[Key, str]:
    """Tell things of one name apart by the options in which they differ, or else by a number."""
    last_number: Counter[str] = Counter()
    distinct: dict[Key, str] = {}
    for key, name in names.items():
        namesakes = [other for other in names.values() if other.text == name.text]
        differences = {
            option: value
            for option, value in name.options.items()
            if value is not None and any(other.options.get(option) != value for other in namesakes)
        }
        text = candidate = with_options(name.text, differences)
        while candidate in distinct.values():
            last_number[text] += 1
            candidate = f"{text} ({last_number[text] + 1})"
        distinct[key] = candidate
    return distinct


def _find_namesakes(names: Mapping[Key, str]) -> list[list[Key]]:
    """Return the keys of each name that several have."""
    return [keys for keys in group_items(names, names.__getitem__).values() if len(keys) > 1]


def _quote(names: Iterable[str]) -> str:
    return join_words(f"'{name}'" for name in names)
