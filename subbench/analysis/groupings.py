"""Chooses one `--group-by` for studies that are shown together."""

from dataclasses import replace

from subbench.analysis.document_clusters import Documents, find_documents
from subbench.store.records import StudyRecord
from subbench.store.store_set import StoreSet


def with_grouping(merged: StudyRecord, shelf: StoreSet, group_by: str | None) -> StudyRecord:
    """Unless `group_by` is given, it is the studies' most cautious choice.

    A study that says that examples belong together is believed, whatever a later one leaves unsaid.
    """
    if group_by:
        return _grouped_by(merged, group_by)
    choices = list(dict.fromkeys(study.group_by for study, _ in shelf.sources_of(merged)))
    if len(choices) == 1:
        return _grouped_by(merged, choices[0])
    units = {choice: find_documents(_grouped_by(merged, choice), shelf) for choice in choices}
    coarsest = [choice for choice in choices if not any(_is_finer(units[choice], other) for other in units.values())]
    chosen = min(coarsest, key=lambda choice: (choice is None, units[choice].count))
    note = f"The studies of {merged.dataset} differ in --group-by. All intervals go by {units[chosen].unit}."
    return replace(_grouped_by(merged, chosen), notes=[*merged.notes, note])


def _grouped_by(study: StudyRecord, group_by: str | None) -> StudyRecord:
    return replace(study, settings={"group_by": group_by})


def _is_finer(first: Documents, second: Documents) -> bool:
    """Whether the first only cuts the second's documents into parts."""
    pairs = set(zip(first.numbers.tolist(), second.numbers.tolist(), strict=True))
    return len(pairs) == first.count > second.count
