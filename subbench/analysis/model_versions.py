"""Decides which results of several studies are one model, and which are older results of the same name."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from subbench.core.options import options_of
from subbench.core.recipe import Recipe
from subbench.store.records import ModelRecord, StudyRecord

ModelId = tuple[str, str]
"""A model's key and its name. The key alone won't do: two systems that gave the same predictions have one key."""


@dataclass(frozen=True)
class ModelVersion:
    """`ids` are all those under which studies have run it. `age` counts the studies that came after its last."""

    model: ModelRecord
    ids: Sequence[ModelId]
    age: int
    is_outdated: bool


def find_model_versions(studies: Sequence[StudyRecord]) -> list[ModelVersion]:
    """Give studies on the same data, the oldest first. The versions are in the order of their first studies."""
    models: dict[ModelId, ModelRecord] = {}
    ages: dict[ModelId, int] = {}
    rows: dict[ModelId, set[tuple[str, str]]] = defaultdict(set)
    for number, study in enumerate(studies, 1):
        keys = {model.name: model.key for model in study.models}
        for model in study.models:
            models[model.key, model.name] = model
            ages[model.key, model.name] = len(studies) - number
        for cell in study.cells:
            rows[keys[cell.model], cell.model].add((cell.axis, cell.trained_on))
    newer_ids = {model_id: [other for other in models if ages[other] < ages[model_id]] for model_id in models}

    ids_by_newest: dict[ModelId, list[ModelId]] = {}
    for model_id, model in models.items():
        renamings = [other for other in newer_ids[model_id] if _differ_only_in_label(model, models[other])]
        renamings = [other for other in renamings if not _has_other_rows(rows[model_id], rows[other])]
        newest_id = min(renamings, key=ages.__getitem__, default=model_id)
        ids_by_newest.setdefault(newest_id, []).append(model_id)

    versions = []
    for model_id, ids in ids_by_newest.items():
        is_outdated = any(_corrects(models[other], models[model_id]) for other in newer_ids[model_id])
        versions.append(ModelVersion(models[model_id], ids, ages[model_id], is_outdated))
    return versions


def _differ_only_in_label(first: ModelRecord, second: ModelRecord) -> bool:
    return first.key == second.key and first.origin is not None and first.origin == second.origin


def _has_other_rows(older: set[tuple[str, str]], newer: set[tuple[str, str]]) -> bool:
    """Labels may stand for what was trained on, as "before" and "after" do. Each row is an axis and a row's name."""
    shared_axes = {axis for axis, _ in newer}
    return any(axis in shared_axes for axis, _ in older - newer)


def _corrects(newer: ModelRecord, older: ModelRecord) -> bool:
    """Another recipe is another experiment, and both stay. Any other change under one name is a correction."""
    is_namesake = newer.family == older.family if newer.family and older.family else newer.name == older.name
    if not is_namesake:
        return False
    shared_options = options_of(Recipe).keys() & newer.options.keys() & older.options.keys()
    return all(newer.options[name] == older.options[name] for name in shared_options)
