"""Keeps the part of some studies that a command's filters ask for."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from subbench.core.errors import SubbenchError, did_you_mean
from subbench.core.sequences import unique
from subbench.store.filters import Filters
from subbench.store.records import StudyRecord


def filter_studies(studies: Sequence[StudyRecord], filters: Filters) -> list[StudyRecord]:
    """Return the studies that have cells left. A filter that names nothing in the studies is an error."""
    datasets = match_names("dataset", filters.dataset, (study.dataset for study in studies))
    axes = match_names("axis", filters.axis, (axis.name for study in studies for axis in study.axes))
    models = match_names("model", filters.model, (model.name for study in studies for model in study.models))
    metrics = match_names("metric", filters.metric, (metric.name for study in studies for metric in study.metrics))
    sizes = _match_sizes(filters.size, studies)
    filtered = []
    for study in studies:
        narrowed = study.narrowed_to(models, axes)
        cells = [cell for cell in narrowed.cells if not sizes or cell.size in sizes]
        if study.dataset in datasets and cells:
            kept_metrics = [metric for metric in study.metrics if metric.name in metrics]
            filtered.append(replace(narrowed, metrics=kept_metrics, cells=cells))
    return filtered


def match_names(kind: str, requested: Sequence[str], stored: Iterable[str]) -> set[str]:
    """Return the stored names that a filter lets through.

    A name that nothing has in full also stands for those that add options or a number to it. An axis also
    stands for its matched forms.
    """
    names = unique(stored)
    if not requested:
        return set(names)
    matches = set()
    for name in requested:
        pattern = rf"{re.escape(name)}( \((held out|older)\))?(:[\w-]+=.*)?( matched on .*)?( \(\d+\))?"
        relatives = [other for other in names if re.fullmatch(pattern, other, re.S)]
        if not relatives:
            known = [other for other in names if other]
            advice = did_you_mean(name, known) or f" They have: {', '.join(known) or 'none'}."
            raise SubbenchError(f"There is no {kind} '{name}' in the stores.{advice}")
        if name in relatives:
            variants = f"{name} (older)", f"{name} matched on "
            relatives = [other for other in relatives if other == name or other.startswith(variants)]
        matches.update(relatives)
    return matches


def _match_sizes(requested: Sequence[int], studies: Sequence[StudyRecord]) -> set[int]:
    stored = sorted({cell.size for study in studies if study.trains for cell in study.cells})
    for size in requested:
        if size not in stored:
            known = ", ".join(map(str, stored)) or "none"
            raise SubbenchError(f"There is no size '{size}' in the stores. They have: {known}.")
    return set(requested)
