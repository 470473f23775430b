"""Reads studies and their scores from stores. No other part of analysis or reporting opens a store."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial

from subbench.analysis.build_matrices import build_matrices
from subbench.analysis.document_clusters import Documents, choose_grouping, find_documents
from subbench.analysis.filter_studies import filter_studies
from subbench.analysis.loaded_study import FinishedCell, LoadedStudy, SourceStudy
from subbench.analysis.matrix import Matrix
from subbench.analysis.merge_studies import merge_studies
from subbench.core.errors import SubbenchError
from subbench.core.sequences import unique
from subbench.store.filters import Filters
from subbench.store.group_numbers import BUILT_IN_GROUPINGS
from subbench.store.records import StudyRecord
from subbench.store.store import Store
from subbench.store.store_set import StoreSet


def load_matrices(stores: StoreSet, filters: Filters) -> list[Matrix]:
    """Return the matrices that fit the filters, finished or not."""
    return build_scored_matrices(load_studies(stores, filters), stores)


def build_scored_matrices(studies: Sequence[LoadedStudy], stores: StoreSet) -> list[Matrix]:
    """Return the studies' matrices. It is an error if none of them has a score."""
    matrices = [matrix for study in studies for matrix in build_matrices(study)]
    if not any(matrix.has_scores for matrix in matrices):
        raise SubbenchError(
            f"No scored cell in {_list_folders(stores)} fits all of these filters. Leave some out, or add --older."
        )
    return matrices


def load_studies(stores: StoreSet, filters: Filters) -> list[LoadedStudy]:
    """Merge the stores' studies, and read the part of them that fits the filters."""
    studies = merge_studies(stores.records, filters.older)
    if not any(stores.store_for(cell.key) for study in studies for cell in study.cells):
        raise SubbenchError(
            f"There is no finished cell in {_list_folders(stores)}. Use `subbench run` or `subbench eval` first."
        )
    filtered = filter_studies(studies, filters)
    return [load_study(_set_grouping(study, stores, filters.group_by), stores) for study in filtered]


def list_axis_names(stores: StoreSet, with_older: bool) -> list[str]:
    """Return the names that the stores' axes have once their studies are merged."""
    return [axis.name for study in merge_studies(stores.records, with_older) for axis in study.axes]


def _list_folders(stores: StoreSet) -> str:
    return ", ".join(str(store.folder) for store in stores.stores)


def load_study(study: StudyRecord, stores: StoreSet) -> LoadedStudy:
    facts = stores.read_test_facts(study.test)
    example_count = len(facts["passage"])
    metrics = [metric.key for metric in study.metrics]
    if study.f1:
        metrics = unique([*metrics, study.f1])
    cells = {}
    for key in unique(cell.key for cell in study.cells):
        if store := stores.store_for(key):
            cells[key] = _load_cell(store, key, metrics, example_count)
    labels = {axis.name: stores.read_test_labels(axis.partition) for axis in study.axes}
    matchings = {axis.name: axis.design.matching for axis in study.axes}
    strata = {axis: stores.read_test_labels(matching.partition) for axis, matching in matchings.items() if matching}
    groups = _read_groups(study, study.group_by, stores)
    documents = {axis: find_documents(facts, study.group_by, groups, labels[axis]) for axis in labels}
    read_examples = cache(partial(stores.read_test_examples, study.test))
    return LoadedStudy(study, _find_sources(study, stores), cells, facts, labels, strata, documents, read_examples)


def _load_cell(store: Store, key: str, metrics: Sequence[str], example_count: int) -> FinishedCell:
    scored_by = [metric for metric in metrics if store.has_scores(key, metric)]
    return FinishedCell(
        details=store.read_details(key),
        scores={metric: store.read_scores(key, metric, example_count) for metric in scored_by},
        read_facts=partial(store.read_facts, "cells", key, example_count),
        read_predictions=None if store.published else partial(store.read_predictions, key),
    )


def _find_sources(study: StudyRecord, stores: StoreSet) -> list[SourceStudy]:
    return [
        SourceStudy(record, store.folder, store.published)
        for record, store in stores.studies
        if record.data == study.data
    ]


def _read_groups(study: StudyRecord, group_by: str | None, stores: StoreSet) -> Sequence[int | None]:
    """Return each test example's group if `group_by` names an extra field."""
    if group_by is None or group_by in BUILT_IN_GROUPINGS:
        return []
    return stores.read_groups(study.test, group_by)


def _set_grouping(merged: StudyRecord, stores: StoreSet, group_by: str | None) -> StudyRecord:
    """Give a merged study the `--group-by` that is asked for, or else the most cautious of its sources' choices."""
    choices = [group_by] if group_by else unique(source.record.group_by for source in _find_sources(merged, stores))
    if len(choices) == 1:
        return replace(merged, settings={"group_by": choices[0]})
    facts = stores.read_test_facts(merged.test)
    documents: dict[str | None, Documents] = {
        choice: find_documents(facts, choice, _read_groups(merged, choice, stores)) for choice in choices
    }
    chosen = choose_grouping(documents)
    note = f"The studies of {merged.dataset} differ in --group-by. All intervals go by {documents[chosen].unit}."
    return replace(merged, settings={"group_by": chosen}, notes=[*merged.notes, note])
