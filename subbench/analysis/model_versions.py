"""Decides which results of several studies are one model, and which are older results of the same name."""

from collections.abc import Sequence
from dataclasses import dataclass

from subbench.core.options import options_of
from subbench.core.recipe import Recipe
from subbench.store.records import ModelRecord, StudyRecord

ModelId = tuple[str, str]
"""A model's key and its name. Two systems that gave the same predictions have one key."""


@dataclass(frozen=True)
class Version:
    """`ids` are all under which studies have run it. `age` counts the studies that came after its last."""

    model: ModelRecord
    ids: Sequence[ModelId]
    age: int
    is_outdated: bool


def model_versions(studies: Sequence[StudyRecord]) -> list[Version]:
    """In the order of their first studies. Give studies on the same data, the oldest first."""
    models = {(model.key, model.name): model for study in studies for model in study.models}
    ages = {(model.key, model.name): len(studies) - at for at, study in enumerate(studies, 1) for model in study.models}
    newer = {model_id: [other for other in models if ages[other] < ages[model_id]] for model_id in models}
    ids_of: dict[ModelId, list[ModelId]] = {}
    for model_id, model in models.items():
        renamings = [other for other in newer[model_id] if _is_same_model(model, models[other])]
        ids_of.setdefault(min(renamings, key=ages.__getitem__, default=model_id), []).append(model_id)
    return [
        Version(
            models[model_id],
            ids,
            ages[model_id],
            is_outdated=any(_takes_the_name(models[other], models[model_id]) for other in newer[model_id]),
        )
        for model_id, ids in ids_of.items()
    ]


def _is_same_model(first: ModelRecord, second: ModelRecord) -> bool:
    """Whether they differ only in their label."""
    return first.key == second.key and first.origin is not None and first.origin == second.origin


def _takes_the_name(newer: ModelRecord, older: ModelRecord) -> bool:
    """Another recipe is another experiment, and both stay. Any other change is a correction."""
    if (newer.family or newer.name) != (older.family or older.name):
        return False
    shared = options_of(Recipe).keys() & newer.options.keys() & older.options.keys()
    return all(newer.options[name] == older.options[name] for name in shared)
