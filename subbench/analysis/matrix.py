"""The trained-on by tested-on matrix, and its gap."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import fsum
from statistics import fmean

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
        for model in study.models:
            for metric in study.metrics:
                for size, cells in sorted(planned[axis.name, model.name].items()):
                    means: dict[str, dict[int, dict[str, float]]] = {trained_on: {} for trained_on in cells}
                    for trained_on, keys in cells.items():
                        for seed, key in keys.items():
                            if store.has_scores(key, metric.key):
                                scores = store.scores(key, metric.key)
                                means[trained_on][seed] = {
                                    name: fsum(scores[members].tolist()) / len(members)
                                    for name, members in columns.items()
                                }
                    rows = _rows(means, list(axis.subdomains))
                    yield Matrix(study.dataset, axis, model, size, metric, rows, counts)


def _rows(means: Mapping[str, Mapping[int, Mapping[str, float]]], subdomains: Sequence[str]) -> dict[str, Row | None]:
    """Subdomains are compared over the seeds that all of them have finished, if there are any."""
    common = set.intersection(*(set(means.get(name, ())) for name in subdomains or [""]))
    rows: dict[str, Row | None] = {}
    for name, by_seed in means.items():
        seeds = tuple(sorted(common if common and name in subdomains else by_seed))
        scores = (
            {column: fmean(by_seed[seed][column] for seed in seeds) for column in by_seed[seeds[0]]} if seeds else {}
        )
        rows[name] = Row(seeds, scores) if seeds else None
    return rows
