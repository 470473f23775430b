"""Removes studies from a store, or some of their models and axes, with whatever no other study uses."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from subbench.core.errors import SubbenchError, did_you_mean
from subbench.core.hashing import digest
from subbench.core.sequences import unique
from subbench.store.disk_use import count_bytes, find_cell_entries, find_data_entries, find_entries
from subbench.store.locks import CellLocks, cell_locks
from subbench.store.records import StudyRecord
from subbench.store.store import Store

SHORT_KEY = 8
"""How many characters of a study's key are shown."""


@dataclass(frozen=True)
class Selection:
    """What is to go: all that fits each of these lists that is not empty. `studies` are the starts of keys."""

    studies: Sequence[str] = ()
    datasets: Sequence[str] = ()
    models: Sequence[str] = ()
    axes: Sequence[str] = ()


@dataclass(frozen=True)
class StudyRemoval:
    """These `models` go from these `axes` of the study that is stored as `key`."""

    key: str
    study: StudyRecord
    models: Sequence[str]
    axes: Sequence[str]

    @property
    def remains(self) -> list[StudyRecord]:
        """What is left, as studies that each have every one of their models on every one of their axes."""
        all_axes = [axis.name for axis in self.study.axes]
        other_axes = [name for name in all_axes if name not in self.axes]
        other_models = [model.name for model in self.study.models if model.name not in self.models]
        parts = [(other_models, all_axes), (self.models, other_axes)]
        return [_narrow_study(self.study, models, axes) for models, axes in parts if models and axes]

    @property
    def cells(self) -> set[str]:
        return {cell.key for cell in self.study.cells if cell.model in self.models and cell.axis in self.axes}


@dataclass(frozen=True)
class Removal:
    """`cell_entries` are cells and kept models. `data_entries` are fits, partitions and test sets, in that order."""

    studies: Sequence[StudyRemoval]
    cell_entries: Sequence[Path]
    data_entries: Sequence[Path]
    shared_cell_count: int
    """How many of the studies' finished cells stay, because other studies use them."""
    byte_count: int

    def count_entries(self, kind: str) -> int:
        return sum(path.parent.name == kind for path in (*self.cell_entries, *self.data_entries))

    def is_within(self, other: "Removal") -> bool:
        """Tell whether it takes nothing from any study that the other doesn't take too."""
        allowed = [(part.key, part.models, part.axes) for part in other.studies]
        return all((part.key, part.models, part.axes) in allowed for part in self.studies)


def plan_removal(store: Store, selection: Selection) -> Removal:
    """Work out what would go, and change nothing."""
    studies = store.read_studies_by_key()
    parts = _select(studies, selection)
    affected = {part.key: part.study for part in parts}
    staying = [study for key, study in studies.items() if key not in affected]
    staying += [remainder for part in parts for remainder in part.remains]

    cell_entries = find_cell_entries(store, affected.values()) - find_cell_entries(store, staying)
    finished = find_entries(store, "cells", (key for part in parts for key in part.cells))
    data_entries = _find_unused_data(store, affected.values(), staying)
    byte_count = sum(map(count_bytes, (*cell_entries, *data_entries)))
    return Removal(parts, sorted(cell_entries), data_entries, len(finished - cell_entries), byte_count)


def remove(store: Store, selection: Selection, agreed: Removal) -> Removal:
    """Remove what was `agreed`, less whatever a study has come to use since. Return what went.

    Each step is one rename, in an order that leaves a sound store after any of them. A study whose cells have gone is
    only unfinished, so the same command can complete a removal that was cut short.
    """
    with cell_locks(store) as locks, locks.removing():
        removal = plan_removal(store, selection)
        if not removal.is_within(agreed):
            raise SubbenchError("The store has changed since you were asked, so nothing was removed. Try again.")
        _refuse_running_studies(removal, locks)
        for path in removal.cell_entries:
            locks.discard(path)
        for part in removal.studies:
            _replace_study(store, part, locks)
        for path in removal.data_entries:
            locks.discard(path)
    return removal


def _refuse_running_studies(removal: Removal, locks: CellLocks) -> None:
    for part in removal.studies:
        if locks.is_running_elsewhere(part.key):
            raise SubbenchError(
                f"The study {part.key[:SHORT_KEY]} is running, so nothing was removed. Stop it, or wait until it ends."
            )


def _replace_study(store: Store, part: StudyRemoval, locks: CellLocks) -> None:
    """The file of the study changes last, so that nothing which is to stay is ever without a study."""
    if not part.remains:
        locks.discard(store.study_path(part.key))
        return
    first, *others = part.remains
    for remainder in others:
        store.add_study(remainder, digest(part.key, remainder.key))
    store.add_study(first, part.key)


def _select(studies: Mapping[str, StudyRecord], selection: Selection) -> list[StudyRemoval]:
    keys = [_find_study(start, studies) for start in selection.studies]
    _check_names("dataset", selection.datasets, (study.dataset for study in studies.values()))
    _check_names("model", selection.models, (model.name for study in studies.values() for model in study.models))
    _check_names("axis", selection.axes, (axis.name for study in studies.values() for axis in study.axes))
    parts = []
    for key, study in studies.items():
        models = [model.name for model in study.models if _fits(model.name, selection.models)]
        axes = [axis.name for axis in study.axes if _fits(axis.name, selection.axes)]
        if models and axes and _fits(key, keys) and _fits(study.dataset, selection.datasets):
            parts.append(StudyRemoval(key, study, models, axes))
    if not parts:
        raise SubbenchError("No study fits all of these flags. `subbench store list` shows the studies.")
    return parts


def _fits(name: str, requested: Collection[str]) -> bool:
    return not requested or name in requested


def _find_study(start: str, keys: Iterable[str]) -> str:
    matches = [key for key in keys if start and key.startswith(start)]
    if len(matches) != 1:
        fault = f"{len(matches)} studies have a key that starts with" if matches else "There is no study"
        raise SubbenchError(f"{fault} '{start}'. `subbench store list` shows their keys.")
    return matches[0]


def _check_names(kind: str, requested: Sequence[str], stored: Iterable[str]) -> None:
    """Unlike a leaderboard's filter, a name must be given in full."""
    known = [name for name in unique(stored) if name]
    for name in requested:
        if name not in known:
            advice = did_you_mean(name, known) or f" It has: {', '.join(known) or 'none'}."
            raise SubbenchError(f"There is no {kind} '{name}' in the store.{advice}")


def _find_unused_data(store: Store, affected: Collection[StudyRecord], staying: Sequence[StudyRecord]) -> list[Path]:
    """What a slow axis gave took long to make, so it stays for as long as its test set does."""
    lost_tests = {study.test for study in affected} - {study.test for study in staying}
    store.confine(store.folder / "fits")
    unused = find_data_entries(store, affected)
    in_use = find_data_entries(store, staying)
    lost_fits = []
    for fingerprint, partition in store.read_fits().items():
        entries = find_entries(store, "partitions", [partition.key])
        if partition.test_set in lost_tests:
            lost_fits.append(store.path("fits", fingerprint).with_suffix(".json"))
            unused |= entries
        else:
            in_use |= entries
    return [*lost_fits, *sorted(unused - in_use)]


def _narrow_study(study: StudyRecord, models: Sequence[str], axes: Sequence[str]) -> StudyRecord:
    return replace(study.narrowed_to(models, axes), settings=_narrow_settings(study, models, axes))


def _narrow_settings(study: StudyRecord, models: Sequence[str], axes: Sequence[str]) -> dict[str, Any]:
    """Keep the command that reproduces the study from bringing back what was removed."""
    settings = dict(study.settings)
    settings["axis"] = [axis.unmatched_name for axis in study.axes if axis.name and axis.name in axes]
    specs = study.list_model_specs()
    if specs is not None:
        kept = [pair for pair, model in zip(specs, study.models, strict=True) if model.name in models]
        for flag in {"model", "predictions"} & settings.keys():
            settings[flag] = [spec for spec_flag, spec in kept if spec_flag == flag]
    return settings
