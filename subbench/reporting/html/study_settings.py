"""Lists the studies behind a report, each with its settings and versions."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from subbench.analysis.loaded_study import LoadedStudy
from subbench.analysis.matrix import Matrix
from subbench.core.specs import format_value
from subbench.reporting.blocks import Table
from subbench.reporting.views.notes import studies_of
from subbench.store.records import StudyRecord
from subbench.study.settings import SHARED_SETTINGS

_UNLISTED_SETTINGS = (*SHARED_SETTINGS, "python_objects", "censored", "suite")


class StudyWithSettings(NamedTuple):
    record: StudyRecord
    settings: Table


def list_studies(matrices: Sequence[Matrix]) -> list[StudyWithSettings]:
    """Return the studies that the matrices' cells come from, as they were run, the oldest first."""
    cell_keys = {key for matrix in matrices for by_seed in matrix.cells.values() for key in by_seed.values()}
    loaded_by_data = {loaded.record.data: loaded for loaded in studies_of(matrices)}
    studies = [source.record for loaded in loaded_by_data.values() for source in loaded.sources]
    studies = [study for study in studies if any(cell.key in cell_keys for cell in study.cells)]
    return [
        StudyWithSettings(study, _tabulate_settings(study, loaded_by_data[study.data]))
        for study in _drop_repeated_studies(studies)
    ]


def _drop_repeated_studies(studies: Sequence[StudyRecord]) -> list[StudyRecord]:
    """Leave out each study that a later one repeats in full, and return the others, the oldest first."""
    newest_first = []
    later_work: list[set[tuple[str, str, str]]] = []
    for study in sorted(studies, key=lambda study: study.created, reverse=True):
        work = {(cell.axis, cell.key, metric.key) for cell in study.cells for metric in study.metrics}
        if not any(work <= later for later in later_work):
            newest_first.append(study)
            later_work.append(work)
    return newest_first[::-1]


def _tabulate_settings(study: StudyRecord, loaded: LoadedStudy) -> Table:
    cell_details = [loaded.cells[cell.key].details for cell in study.cells if cell.key in loaded.cells]

    def collect_detail(name: str) -> list[str]:
        return sorted({str(details[name]) for details in cell_details if name in details})

    libraries: set[str] = set()
    for details in cell_details:
        libraries.update(_list_versions(details.get("versions", {})))
    facts = {
        **{name: value for name, value in study.settings.items() if name not in _UNLISTED_SETTINGS},
        **{f"options of {model.name}": model.options for model in study.models},
        "versions": [*_list_versions(study.versions), *sorted(libraries)],
        "device": collect_detail("device"),
        "threads": collect_detail("threads"),
        "actual precision": collect_detail("precision"),
        "hash of the training examples": study.train,
        "hash of the test examples": study.test,
    }
    texts = {name: _format_fact(value) for name, value in facts.items()}
    rows = [[name, text] for name, text in texts.items() if text]
    return Table("Settings and versions", ["setting", "value"], [rows], text_columns=2, wrapping_column=1)


def _list_versions(versions: dict[str, str]) -> list[str]:
    return [f"{package} {version}" for package, version in versions.items()]


def _format_fact(value: Any) -> str:
    """Write a value, a list or a dict of options on one line. It is empty if there is nothing to show."""
    if value is None:
        return ""
    if isinstance(value, dict):
        return ", ".join(f"{name}={format_value(item)}" for name, item in value.items() if item is not None)
    if isinstance(value, list):
        return ", ".join(map(format_value, value))
    return format_value(value)
