"""Collects what studies and their cells noted, and a reader of their scores should know."""

from collections.abc import Iterator, Sequence

from subbench.analysis.loaded_study import LoadedStudy
from subbench.analysis.matrix import Matrix
from subbench.core.sequences import unique
from subbench.core.wording import plural
from subbench.store.records import CellRecord, ModelRecord


def collect_study_notes(matrices: Sequence[Matrix]) -> list[str]:
    """Return the notes of the studies behind the matrices, and of their models."""
    return unique(note for study in studies_of(matrices) for note in collect_notes(study))


def collect_notes(study: LoadedStudy) -> list[str]:
    """Return the notes of one study, and of its models."""
    model_notes = [note for model in study.record.models for note in _collect_model_notes(study, model)]
    return [*model_notes, *study.record.notes]


def studies_of(matrices: Sequence[Matrix]) -> list[LoadedStudy]:
    """Return each study that one of the matrices comes from."""
    return unique(matrix.loaded for matrix in matrices)


def _collect_model_notes(study: LoadedStudy, model: ModelRecord) -> Iterator[str]:
    """Yield the cells' notes. Of those that differ only in a leading count, the largest sample's is kept."""
    if model.fine_tuned and study.record.trains:
        yield f"{model.name} was already fine-tuned for QA, so it has seen every subdomain."
    finished_cells = [cell for cell in study.record.cells if cell.model == model.name and cell.key in study.cells]
    by_wording: dict[str, tuple[CellRecord, str]] = {}
    for cell in sorted(finished_cells, key=lambda cell: cell.size):
        for note in map(str, study.cells[cell.key].details.get("notes", ())):
            wording = note.lstrip("0123456789,")
            by_wording[wording] = cell, note
    for cell, note in by_wording.values():
        sample = f", for example on {cell.size:,} of {cell.trained_on}" if study.record.trains else ""
        yield f"{model.name}{sample}: {note}"


def describe_unfinished_cells(study: LoadedStudy) -> Iterator[str]:
    """Say how many of a study's cells are not trained, or not scored."""
    dataset = study.record.dataset
    planned = len({cell.key for cell in study.record.cells})
    if unfinished := planned - len(study.cells):
        yield f"{dataset}: {unfinished:,} of {planned:,} planned cells are not trained, so not drawn."
    for metric in study.record.metrics:
        unscored = sum(metric.key not in cell.scores for cell in study.cells.values())
        if metric.sign and unscored:
            yield (
                f"{dataset}: {metric.name} is not drawn for {plural(unscored, 'cell')}. "
                f"To score them, run their study again with --metric {metric.name}."
            )
