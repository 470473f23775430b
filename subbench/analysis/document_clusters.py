"""Test examples come in documents, and those of one document succeed or fail together."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import isfinite

import numpy as np
from numpy.typing import NDArray

from subbench.analysis.estimates import Estimate, Influence
from subbench.core.contracts import ALL
from subbench.core.errors import SubbenchError
from subbench.store.records import StudyRecord
from subbench.store.store import Floats
from subbench.store.store_set import StoreSet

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


def find_documents(study: StudyRecord, shelf: StoreSet) -> Documents:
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


class TestColumns:
    """The columns of a matrix: which test examples each has, and in which documents."""

    def __init__(self, subdomains: Sequence[str], labels: Sequence[str | None], documents: Documents) -> None:
        self.documents = documents
        labelled = np.array(labels, object)
        self.members = {name: np.flatnonzero(labelled == name) for name in subdomains} | {ALL: np.arange(len(labels))}
        self.counts = {name: len(members) for name, members in self.members.items()}
        if len(labels) != len(documents.numbers) or not all(self.counts.values()):
            raise SubbenchError("The store is damaged: an axis doesn't fit its test set. Run the study in a new --out.")
        self._columns = {name: _Column(members, documents) for name, members in self.members.items()}

    def means(self, scores: Mapping[int, Floats], limits: tuple[float, float]) -> dict[str, Estimate]:
        """Each column's mean, from each seed's score for every test example."""
        seeds = tuple(sorted(scores))
        table = np.array([scores[seed] for seed in seeds])
        # Where a metric has no limit, the most extreme score in the whole test stands in for it.
        lowest = limits[0] if isfinite(limits[0]) else float(table.min())
        highest = limits[1] if isfinite(limits[1]) else float(table.max())
        return {name: column.mean(seeds, table, limits, (lowest, highest)) for name, column in self._columns.items()}


class _Column:
    """Some of the test examples, with Bell and McCaffrey's corrections for few documents, or ones of unequal size."""

    def __init__(self, members: NDArray[np.intp], documents: Documents) -> None:
        self.members = members
        self.key = members.tobytes()
        self.numbers = documents.numbers[members]
        self.sizes = np.bincount(self.numbers, minlength=documents.count)
        if np.count_nonzero(self.sizes) < 2:  # One document says nothing of how documents differ.
            self.inflation = np.full(documents.count, np.nan)
            self.freedom = np.nan
            return
        shares = self.sizes / len(members)
        # A document pulls the mean towards itself, and so hides a part of its own error.
        self.inflation = 1 / np.sqrt(1 - shares)
        # For documents of equal size, this comes to their number less one.
        leverage = shares**2 / (1 - shares)
        self.freedom = float(1 / (np.square(shares).sum() + leverage.sum() ** 2 - np.square(leverage).sum()))

    def mean(
        self, seeds: tuple[int, ...], table: Floats, limits: tuple[float, float], extremes: tuple[float, float]
    ) -> Estimate:
        """`table` has a row for each seed, with the score of every test example."""
        count = len(self.members)
        scores = table.take(self.members, axis=1)
        by_seed = scores.mean(1)
        value = float(by_seed.mean())
        totals = np.bincount(self.numbers, scores.mean(0), len(self.sizes))
        by_document = self.inflation * (totals - self.sizes * value) / count
        lowest, highest = extremes
        influence = Influence(1, (highest - value) / count, (value - lowest) / count, self.freedom)
        return Estimate(seeds, by_seed, by_document, {self.key: influence}, limits)
