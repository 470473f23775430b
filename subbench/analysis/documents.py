"""Test examples come in documents, and those of one document succeed or fail together."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from subbench.analysis.estimates import Estimate
from subbench.core.contracts import ALL
from subbench.core.errors import SubbenchError
from subbench.study.records import StudyRecord
from subbench.study.shelf import Shelf
from subbench.study.store import Floats

ENOUGH_TITLES = 15
"""Counted by Kish's effective number, so that one title with most of the examples doesn't pass for many."""


@dataclass(frozen=True, eq=False)
class Documents:
    """`numbers` has each test example's, from 0. `unit` says what they are: titles, passages or a field's values."""

    unit: str
    numbers: NDArray[np.intp]

    @property
    def count(self) -> int:
        return int(self.numbers.max()) + 1


def documents(study: StudyRecord, shelf: Shelf) -> Documents:
    """An example that lacks a title, or the field that the study groups by, goes with its passage."""
    facts, unit = shelf.test_facts(study.test), study.group_by
    passages = facts["passage"]
    if unit is None:
        sizes = np.bincount(_numbers(facts["document"], passages))
        enough = sizes.sum() ** 2 / np.square(sizes).sum() >= ENOUGH_TITLES
        unit = "title" if enough else "passage"
    if unit == "title" and np.isnan(facts["document"]).all():
        unit = "passage"
    known = {"title": facts["document"], "passage": passages, "example": np.arange(len(passages), dtype=float)}
    groups = known[unit] if unit in known else np.array(shelf.groups(study.test, unit), float)
    return Documents(unit, _numbers(groups, passages))


def _numbers(groups: Floats, passages: Floats) -> NDArray[np.intp]:
    return np.unique(np.where(np.isnan(groups), -1 - passages, groups), return_inverse=True)[1]


class Columns:
    """The columns of a matrix: which test examples each has, and in which documents."""

    def __init__(self, subdomains: Sequence[str], labels: Sequence[str | None], documents: Documents) -> None:
        self.documents = documents
        labelled = np.array(labels, object)
        self.members = {name: np.flatnonzero(labelled == name) for name in subdomains} | {ALL: np.arange(len(labels))}
        self.counts = {name: len(members) for name, members in self.members.items()}
        if len(labels) != len(documents.numbers) or not all(self.counts.values()):
            raise SubbenchError("The store is damaged: an axis doesn't fit its test set. Run the study in a new --out.")
        self._numbers = {name: documents.numbers[members] for name, members in self.members.items()}
        self._sizes = {name: np.bincount(found, minlength=documents.count) for name, found in self._numbers.items()}
        self._present = {name: sizes > 0 for name, sizes in self._sizes.items()}

    def means(self, scores: Mapping[int, Floats], limits: tuple[float, float]) -> dict[str, Estimate]:
        """Each column's mean, from each seed's score for every test example."""
        seeds = tuple(sorted(scores))
        table, found = np.array([scores[seed] for seed in seeds]), {}
        for name, members in self.members.items():
            own, sizes, present = table.take(members, axis=1), self._sizes[name], self._present[name]
            by_seed = own.mean(1)
            totals = np.bincount(self._numbers[name], own.mean(0), len(sizes))
            errors = (totals - sizes * by_seed.mean()) / (len(members) if np.count_nonzero(present) > 1 else np.nan)
            found[name] = Estimate(seeds, by_seed, errors, present, limits)
        return found
