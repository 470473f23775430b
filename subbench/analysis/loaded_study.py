"""A study as `load.py` has read it. All other analysis, and all reporting, works from this and opens no store."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from subbench.analysis.document_clusters import Documents
from subbench.core.example import Answer, Example
from subbench.store.file_formats import Floats
from subbench.store.records import StudyRecord


@dataclass(frozen=True, eq=False)
class FinishedCell:
    """Its facts and its text are seldom needed, so they are read only on request."""

    details: Mapping[str, Any]
    scores: Mapping[str, Floats]
    """Each test example's score, by the key of each of the study's metrics that has scored the cell."""
    read_facts: Callable[[], Mapping[str, Floats]]
    read_predictions: Callable[[], Sequence[Answer]] | None
    """It is None in a published copy."""


@dataclass(frozen=True)
class SourceStudy:
    """A study as it was run, before it was merged with others, and the store that holds it."""

    record: StudyRecord
    folder: Path
    published: bool


@dataclass(frozen=True, eq=False)
class LoadedStudy:
    record: StudyRecord
    sources: Sequence[SourceStudy]
    """The stores' studies that have the same training and test data, the oldest first."""
    cells: Mapping[str, FinishedCell]
    """By key. A cell that is not trained yet is not here."""
    test_facts: Mapping[str, Floats]
    labels: Mapping[str, Sequence[str | None]]
    """Each test example's subdomain, by the axis's name."""
    strata: Mapping[str, Sequence[str | None]]
    """Each test example's stratum, by the name of each matched axis."""
    documents: Mapping[str, Documents]
    """What intervals take for documents, by the axis's name."""
    read_examples: Callable[[], Sequence[Example] | None]
    """It gives None if only published copies have the study."""
