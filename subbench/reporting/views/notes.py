"""What studies and their cells noted, and a reader of their scores should know."""

from collections.abc import Iterator, Sequence

from subbench.analysis.matrix import Matrix
from subbench.core.wording import plural
from subbench.store.records import StudyRecord
from subbench.store.store_set import StoreSet


def study_notes(matrices: Sequence[Matrix], shelf: StoreSet) -> list[str]:
    return list(dict.fromkeys(note for study in studies_of(matrices) for note in _notes(study, shelf)))


def studies_of(matrices: Sequence[Matrix]) -> list[StudyRecord]:
    return list({id(matrix.study): matrix.study for matrix in matrices}.values())


def _notes(study: StudyRecord, shelf: StoreSet) -> Iterator[str]:
    for model in study.models:
        if model.fine_tuned and study.train:
            yield f"{model.name} was already fine-tuned for QA, so it has seen every subdomain."
        cells = [cell for cell in study.cells if cell.model == model.name]
        noted = [(cell, str(note)) for cell in cells for note in shelf.details(cell.key).get("notes", ())]
        # Notes that differ only in their counts are said once, for the largest sample.
        kinds = {note.lstrip("0123456789,"): (cell, note) for cell, note in sorted(noted, key=lambda n: n[0].size)}
        for cell, note in kinds.values():
            where = f", for example on {cell.size:,} of {cell.trained_on}" if cell.size else ""
            yield f"{model.name}{where}: {note}"
    yield from study.notes


def unfinished_notes(study: StudyRecord, shelf: StoreSet) -> Iterator[str]:
    cells = {cell.key for cell in study.cells}
    stored = {cell: store for cell in cells if (store := shelf.holder(cell))}
    if unfinished := len(cells) - len(stored):
        yield f"{study.dataset}: {unfinished:,} of {len(cells):,} planned cells are not trained, so not drawn."
    for metric in (metric for metric in study.metrics if metric.sign):
        if unscored := sum(not store.has_scores(cell, metric.key) for cell, store in stored.items()):
            yield (
                f"{study.dataset}: {metric.name} is not drawn for {plural(unscored, 'cell')}. "
                f"To score them, run their study again with --metric {metric.name}."
            )
