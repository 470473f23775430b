"""Cuts a study's stored scores by an axis that the study did not have."""

from collections.abc import Mapping
from dataclasses import replace

from subbench.analysis.document_clusters import find_documents
from subbench.analysis.loaded_study import LoadedStudy
from subbench.core.design import ALL, CONTROL, Design, Subdomain, TrainingSet
from subbench.core.sequences import unique
from subbench.core.wording import plural
from subbench.store.records import AxisRecord, CellRecord, Partition, StudyRecord, is_about

_MOST_RULES_LISTED = 10


def recut_study(
    study: LoadedStudy, axis_name: str, partition: Partition, levels: Mapping[str, dict[str, str]]
) -> LoadedStudy:
    """Return the study with the new axis in place of all its own. Its rows stay, and its columns are new."""
    record = study.record
    tested = set(partition.test)
    rules = {name: rule for name, rule in partition.test_rules.items() if name in tested}
    rows, cells = _gather_rows(record, axis_name)
    design = Design(rows, [Subdomain(name, levels[name]) for name in rules], sorted({cell.size for cell in cells}))

    old_axes = [axis.name for axis in record.axes]
    notes = [note for note in record.notes if not is_about(note, old_axes)]
    notes.append(f"{axis_name} was not in the study, and is fitted on the stored test examples: {_list_rules(rules)}.")
    if outside := partition.test.count(None):
        notes.append(f"Counted only in {ALL}: {plural(outside, 'test example')} in no subdomain of {axis_name}.")
    notes += [note for note in partition.notes if "fitted on that split itself" not in note]
    if record.trains:
        notes.append(f"No model was trained on the subdomains of {axis_name}, so it has no gap.")

    if record.group_by:
        documents = study.documents[old_axes[0]]
    else:
        documents = find_documents(study.test_facts, None, [], partition.test)
    return replace(
        study,
        record=replace(record, axes=[AxisRecord(axis_name, partition.key, rules, design)], cells=cells, notes=notes),
        labels={axis_name: partition.test},
        strata={},
        documents={axis_name: documents},
    )


def _list_rules(rules: Mapping[str, str]) -> str:
    shown = [f"{name} ({rule})" for name, rule in list(rules.items())[:_MOST_RULES_LISTED]]
    return ", ".join(shown) + (" and others" if len(rules) > len(shown) else "")


def _gather_rows(study: StudyRecord, new_axis: str) -> tuple[list[TrainingSet], list[CellRecord]]:
    """Return the rows and the cells of all the study's axes, under names that can't pass for the new columns."""
    has_one_control = _has_one_control(study)
    rows: dict[tuple[str, str], TrainingSet] = {}
    for axis in study.axes:
        for row in axis.design.rows:
            if not row.is_trained or (row.role == "control" and has_one_control):
                rows[axis.name, row.name] = row
            else:  # Its shares of the new subdomains are unknown.
                rows[axis.name, row.name] = TrainingSet(f"{row.name} ({axis.name})", "mixture", {})
    cells = [replace(cell, axis=new_axis, trained_on=rows[cell.axis, cell.trained_on].name) for cell in study.cells]
    return list({row.name: row for row in rows.values()}.values()), unique(cells)


def _has_one_control(study: StudyRecord) -> bool:
    """Tell whether the axes agree on their control. It differs on one that is matched, or leaves examples out."""
    controls = [cell for cell in study.cells if cell.trained_on == CONTROL.name]
    places = {(cell.model, cell.size, cell.seed) for cell in controls}
    distinct_cells = {(cell.model, cell.size, cell.seed, cell.key) for cell in controls}
    return len(places) == len(distinct_cells) and not any(axis.matched_on for axis in study.axes)
