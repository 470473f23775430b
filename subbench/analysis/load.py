"""The part of some stores that a command asks to see."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

from subbench.analysis.groupings import with_grouping
from subbench.analysis.matrix import Matrix, build_matrices
from subbench.analysis.merge_studies import merge_studies
from subbench.core.errors import SubbenchError, did_you_mean
from subbench.store.records import StudyRecord
from subbench.store.store_set import StoreSet
from subbench.study.settings import ViewSettings


def load_matrices(shelf: StoreSet, view: ViewSettings) -> list[Matrix]:
    """Finished or not. It is an error if no cell of them is."""
    studies = merge_studies([study for study, _ in shelf.sources], view.older)
    folders = ", ".join(str(store.folder) for store in shelf.stores)
    if not any(shelf.holder(cell.key) for study in studies for cell in study.cells):
        raise SubbenchError(f"There is no finished cell in {folders}. Use `subbench run` or `subbench eval` first.")
    datasets = _chosen("dataset", view.dataset, (study.dataset for study in studies))
    axes = _chosen("axis", view.axis, (axis.name for study in studies for axis in study.axes))
    models = _chosen("model", view.model, (model.name for study in studies for model in study.models))
    metrics = _chosen("metric", view.metric, (metric.name for study in studies for metric in study.metrics))
    stored_sizes = sorted({cell.size for study in studies for cell in study.cells})
    sizes = _chosen("size", [str(size) for size in view.size], map(str, stored_sizes))
    narrowed = [
        replace(
            study,
            axes=[axis for axis in study.axes if axis.name in axes],
            models=[model for model in study.models if model.name in models],
            metrics=[metric for metric in study.metrics if metric.name in metrics],
            cells=[c for c in study.cells if c.axis in axes and c.model in models and str(c.size) in sizes],
            notes=[note for note in study.notes if not note.startswith(_openings(study, axes, models))],
            f1=study.f1_key,
        )
        for study in studies
        if study.dataset in datasets
    ]
    narrowed = [with_grouping(study, shelf, view.group_by) for study in narrowed if study.cells]
    found = [matrix for study in narrowed for matrix in build_matrices(study, shelf)]
    if not any(row for matrix in found for row in matrix.rows.values()):
        raise SubbenchError(f"No scored cell in {folders} fits all of these filters. Leave some out, or add --older.")
    return found


def _openings(study: StudyRecord, axes: Collection[str], models: Collection[str]) -> tuple[str, ...]:
    """How the notes begin that are about an axis or a model which is filtered out."""
    names = [axis.name for axis in study.axes if axis.name not in axes]
    names += [model.name for model in study.models if model.name not in models]
    return tuple(f"{name}: " for name in names)


def _chosen(kind: str, wanted: Sequence[str], stored: Iterable[str]) -> Collection[str]:
    """A name that nothing has in full also stands for those that add options or a number to it."""
    names = list(dict.fromkeys(stored))
    chosen = set() if wanted else set(names)
    for name in wanted:
        pattern = rf"{re.escape(name)}( \((held out|older)\))?(:[\w-]+=.*)?( \(\d+\))?"
        kin = [other for other in names if re.fullmatch(pattern, other, re.S)]
        if not kin:
            known = [other for other in names if other not in ("", "0")]
            advice = (kind != "size" and did_you_mean(name, known)) or f" They have: {', '.join(known) or 'none'}."
            raise SubbenchError(f"There is no {kind} '{name}' in the stores.{advice}")
        older = [other for other in kin if other.startswith(f"{name} (older)")]
        chosen.update([name, *older] if name in kin else kin)
    return chosen
