"""The trained-on by tested-on matrix, and its gap."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from math import fsum
from statistics import fmean
from typing import Any

from subbench.core.contracts import ALL
from subbench.study.records import AxisRecord, MetricRecord, ModelRecord, StudyRecord
from subbench.study.shelf import Shelf
from subbench.study.store import Store


@dataclass(frozen=True)
class Row:
    """What was trained on one subdomain: its score on each test subdomain, averaged over `seeds`."""

    seeds: tuple[int, ...]
    scores: Mapping[str, float]


@dataclass(frozen=True)
class Matrix:
    """One model's scores on one axis, at one size, by one metric.

    `rows` has each planned row, the control included; one with no finished cell is None.
    `counts` has the test examples of each column, "all" included.
    """

    dataset: str
    axis: AxisRecord
    model: ModelRecord
    size: int
    metric: MetricRecord
    rows: Mapping[str, Row | None]
    counts: Mapping[str, int]

    @property
    def complete(self) -> bool:
        """Whether every subdomain has a row, from the same seeds. If not, there is no gap."""
        rows = [self.rows.get(name) for name in self.axis.subdomains]
        return all(rows) and len({row.seeds for row in rows if row}) == 1

    @property
    def seeds(self) -> int:
        """How many stand behind the gap."""
        row = self.rows.get(next(iter(self.axis.subdomains)))
        return len(row.seeds) if row and self.complete else 0

    @property
    def in_subdomain(self) -> float | None:
        """The mean of the diagonal."""
        return fmean(entries) if (entries := self._entries(diagonal=True)) else None

    @property
    def out_of_subdomain(self) -> float | None:
        """The mean of the rest, without the control."""
        return fmean(entries) if (entries := self._entries(diagonal=False)) else None

    @property
    def gap(self) -> float | None:
        """In subdomain minus out of subdomain. A metric that only describes predictions has none."""
        inside, outside = self.in_subdomain, self.out_of_subdomain
        if inside is None or outside is None or self.metric.higher_is_better is None:
            return None
        return inside - outside

    def _entries(self, diagonal: bool) -> list[float]:
        names = self.axis.subdomains if self.complete else {}
        rows = {name: row for name in names if (row := self.rows[name])}
        return [row.scores[tested] for name, row in rows.items() for tested in names if (name == tested) == diagonal]


def matrices(study: StudyRecord, store: Store | Shelf) -> Iterator[Matrix]:
    """All of a study's, from the cells that the store has so far."""
    import numpy as np

    planned: dict[tuple[str, str], dict[int, dict[str, dict[int, str]]]] = defaultdict(dict)
    for cell in study.cells:
        planned[cell.axis, cell.model].setdefault(cell.size, {}).setdefault(cell.trained_on, {})[cell.seed] = cell.key
    for axis in study.axes:
        labels = np.array(store.test_subdomains(axis.partition), object)
        columns = {name: np.flatnonzero(labels == name) for name in axis.subdomains} | {ALL: np.arange(len(labels))}
        counts = {name: len(members) for name, members in columns.items()}
        for model, metric in product(study.models, study.metrics):
            for size, cells in sorted(planned[axis.name, model.name].items()):
                means = {trained_on: _means(store, keys, metric, columns) for trained_on, keys in cells.items()}
                yield Matrix(study.dataset, axis, model, size, metric, _rows(means, list(axis.subdomains)), counts)


def _means(
    store: Store | Shelf, cells: Mapping[int, str], metric: MetricRecord, columns: Mapping[str, Any]
) -> dict[int, dict[str, float]]:
    """For each seed whose cell is scored, the mean over each column's examples."""
    by_seed = {seed: store.scores(key, metric.key) for seed, key in cells.items() if store.has_scores(key, metric.key)}
    return {
        seed: {name: fsum(scores[members].tolist()) / len(members) for name, members in columns.items()}
        for seed, scores in by_seed.items()
    }


def _rows(means: Mapping[str, Mapping[int, Mapping[str, float]]], subdomains: Sequence[str]) -> dict[str, Row | None]:
    """Subdomains are compared over the seeds that all of them have finished, if there are any."""
    finished = [set(means.get(name, ())) for name in subdomains]
    common = set.intersection(*finished) if finished else set()
    rows: dict[str, Row | None] = dict.fromkeys(means)
    for name, by_seed in means.items():
        if seeds := tuple(sorted(common if common and name in subdomains else by_seed)):
            scores = {column: fmean(by_seed[seed][column] for seed in seeds) for column in by_seed[seeds[0]]}
            rows[name] = Row(seeds, scores)
    return rows
