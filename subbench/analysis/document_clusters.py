"""Test examples come in documents, and those of one document succeed or fail together."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from subbench.analysis.clustered_means import PlainMean, WeightedMean, find_extremes
from subbench.analysis.estimates import Estimate
from subbench.core.design import ALL
from subbench.core.errors import SubbenchError
from subbench.store.file_formats import Floats

ENOUGH_TITLES = 5
"""Titles are counted by Kish's effective number, so one title with most of the examples doesn't pass for many."""


@dataclass(frozen=True, eq=False)
class Documents:
    """`numbers` has each test example's document, from 0. `unit` is "title", "passage", "example" or a field."""

    unit: str
    numbers: NDArray[np.intp]

    @property
    def count(self) -> int:
        return int(self.numbers.max()) + 1


def find_documents(
    facts: Mapping[str, Floats], group_by: str | None, groups: Sequence[int | None], labels: Sequence[str | None] = ()
) -> Documents:
    """Sort the test examples into documents. One that lacks the title or the field goes with its passage.

    `groups` has each example's group if `group_by` is an extra field, and `labels` its subdomain on some axis.
    """
    passages = facts["passage"]
    titles = facts["document"]
    unit = group_by or _choose_unit(_number_documents(titles, passages), labels)
    if unit == "title" and np.isnan(titles).all():
        unit = "passage"
    built_in = {"title": titles, "passage": passages, "example": np.arange(len(passages), dtype=float)}
    values = built_in[unit] if unit in built_in else np.array(groups, float)
    return Documents(unit, _number_documents(values, passages))


def _choose_unit(titles: NDArray[np.intp], labels: Sequence[str | None]) -> str:
    """Go by title, unless there are too few, or each subdomain is one title and so has no titles to vary over."""
    sizes = np.bincount(titles)
    effective_count = sizes.sum() ** 2 / np.square(sizes).sum()
    pairs = {(label, title) for label, title in zip(labels, titles.tolist(), strict=False) if label}
    subdomains_are_titles = len(pairs) == len({label for label, _ in pairs}) > 1
    return "title" if effective_count >= ENOUGH_TITLES and not subdomains_are_titles else "passage"


def _number_documents(groups: Floats, passages: Floats) -> NDArray[np.intp]:
    return np.unique(np.where(np.isnan(groups), -1 - passages, groups), return_inverse=True)[1]


def choose_grouping(documents: Mapping[str | None, Documents]) -> str | None:
    """Choose the most cautious of several `--group-by` values, given the documents that each makes.

    A study that says that examples belong together is believed, whatever a later one leaves unsaid.
    """
    coarsest = [
        choice
        for choice, candidate in documents.items()
        if not any(_is_finer(candidate, other) for other in documents.values())
    ]
    return min(coarsest, key=lambda choice: (choice is None, documents[choice].count))


def _is_finer(first: Documents, second: Documents) -> bool:
    """Tell whether the first only cuts the second's documents into parts."""
    pairs = set(zip(first.numbers.tolist(), second.numbers.tolist(), strict=True))
    return len(pairs) == first.count > second.count


class MatrixColumns:
    """The columns of a matrix: which test examples each has, and in which documents.

    With `shares`, each subdomain's mean is weighted to that make-up of the examples' `strata`. Such means, and
    those with `measure_luck`, know their `Estimate.luck`.
    """

    def __init__(
        self,
        subdomains: Sequence[str],
        labels: Sequence[str | None],
        documents: Documents,
        strata: Sequence[str | None] = (),
        shares: Mapping[str, float] | None = None,
        measure_luck: bool = False,
    ) -> None:
        self._measure_luck = measure_luck or bool(shares)
        self.documents = documents
        label_array = np.array(labels, object)
        stratum_array = np.array(strata, object)
        if shares:
            label_array[[stratum not in shares for stratum in strata]] = None
        self.members = {name: np.flatnonzero(label_array == name) for name in subdomains}
        self.members[ALL] = np.arange(len(labels))
        self.counts = {name: len(members) for name, members in self.members.items()}
        if len(labels) != len(documents.numbers) or not all(self.counts.values()):
            raise SubbenchError("The store is damaged: an axis doesn't fit its test set. Run the study in a new --out.")
        self._columns: dict[str, PlainMean | WeightedMean] = {}
        for name, members in self.members.items():
            if shares and name != ALL:
                self._columns[name] = WeightedMean(members, documents.numbers, stratum_array[members], shares)
            else:
                self._columns[name] = PlainMean(members, documents.numbers)

    def estimate_means(self, scores: Mapping[int, Floats], limits: tuple[float, float]) -> dict[str, Estimate]:
        """Return each column's mean, from each seed's score for every test example."""
        seeds = tuple(sorted(scores))
        table = np.array([scores[seed] for seed in seeds])
        extremes = find_extremes(limits, table)
        estimates = {}
        for name, column in self._columns.items():
            estimate = column.estimate(seeds, table, limits, extremes)
            if self._measure_luck:
                luck = [column.errors_by_document(of_seed) for of_seed in table - table.mean(0)]
                estimate = replace(estimate, luck=np.array(luck))
            estimates[name] = estimate
        return estimates
