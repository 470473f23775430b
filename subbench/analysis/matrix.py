"""The trained-on by tested-on matrix, and its gap."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from math import isfinite

from subbench.analysis.document_clusters import TestColumns, find_documents
from subbench.analysis.estimates import Estimate, mean
from subbench.analysis.worst_subdomain import worst_of
from subbench.core.contracts import ALL, MIXED
from subbench.store.records import AxisRecord, MetricRecord, ModelRecord, StudyRecord
from subbench.store.store import Floats
from subbench.store.store_set import StoreSet

MatrixRow = Mapping[str, Estimate]
"""What was trained on one subdomain: its score on each test subdomain, and on "all"."""
CellKeys = Mapping[str, Mapping[int, str]]
"""Keys, by the subdomain trained on and the seed."""


@dataclass(frozen=True, eq=False)
class Matrix:
    """One model's scores on one axis, at one size, by one metric.

    `rows` has each planned row, the control included; one with no finished cell is None. A model that was only
    tested has the size 0 and one row, named "". `unscored` counts the planned `cells` that have no score.
    `f1` is the in-subdomain F1, whatever the metric.
    """

    study: StudyRecord
    axis: AxisRecord
    model: ModelRecord
    size: int
    metric: MetricRecord
    rows: Mapping[str, MatrixRow | None]
    columns: TestColumns
    cells: CellKeys
    unscored: int
    f1: float | None

    @property
    def trained(self) -> bool:
        return self.size > 0

    @cached_property
    def entries(self) -> dict[tuple[str, str], Estimate]:
        """By row and column, without the control and "all". Empty unless all rows are there, from the same seeds."""
        if self.trained:
            return _entries(self.rows, list(self.axis.subdomains))
        return {("", name): row[name] for name in self.axis.subdomains or [ALL] if (row := self.rows.get(""))}

    @property
    def seeds(self) -> tuple[int, ...]:
        """Those that stand behind the entries."""
        return next((entry.seeds for entry in self.entries.values()), ())

    @cached_property
    def in_subdomain(self) -> Estimate | None:
        """The mean of the diagonal."""
        return _mean(self.entries, diagonal=True) if self.trained else None

    @cached_property
    def out_of_subdomain(self) -> Estimate | None:
        """The mean of the rest."""
        return _mean(self.entries, diagonal=False) if self.trained else None

    @cached_property
    def gap(self) -> Estimate | None:
        """In subdomain minus out of subdomain. A metric that only describes predictions has none."""
        inside, outside = self.in_subdomain, self.out_of_subdomain
        return inside.minus(outside) if inside and outside and self.metric.sign else None

    @property
    def mixed(self) -> Estimate | None:
        """The control's mean over the subdomains, each of which counts once, as it does in the matrix."""
        return mean([row[name] for name in self.axis.subdomains]) if (row := self.rows.get(MIXED)) else None

    @property
    def worst_place(self) -> tuple[str, str] | None:
        return min(self.entries, key=lambda place: self.metric.sign * self.entries[place].value, default=None)

    @cached_property
    def worst(self) -> Estimate | None:
        return worst_of(list(self.entries.values()), self.metric.sign) if self.entries else None

    def shade(self, value: float) -> float:
        """For a heat map: from 0 at the bad end of the metric's range to 1 at the good end."""
        low, high = self.metric.range
        if not isfinite(high - low):
            values = [score.value for row in self.rows.values() if row for score in row.values()]
            low, high = min(values), max(values)
        share = (value - low) / ((high - low) or 1)
        return 1 - share if self.metric.sign < 0 else share


def build_matrices(study: StudyRecord, shelf: StoreSet) -> Iterator[Matrix]:
    """All of a study's, from the cells that are stored so far."""
    planned: dict[tuple[str, str], dict[int, dict[str, dict[int, str]]]] = defaultdict(dict)
    for cell in study.cells:
        planned[cell.axis, cell.model].setdefault(cell.size, {}).setdefault(cell.trained_on, {})[cell.seed] = cell.key
    units = find_documents(study, shelf)
    ranges = {metric.key: metric.range for metric in study.metrics}
    f1_key = study.f1_key
    for axis in study.axes:
        names = list(axis.subdomains)
        columns = TestColumns(names, shelf.test_subdomains(axis.partition), units)
        for model in study.models:
            by_size = sorted(planned[axis.name, model.name].items())
            found = {
                (key, size): _rows(_scores(shelf, cells, key, columns), names, columns, ranges.get(key, (0, 100)))
                for key, (size, cells) in product({*ranges, *filter(None, [f1_key])}, by_size)
            }
            for metric, (size, cells) in product(study.metrics, by_size):
                f1 = _mean(_entries(found[f1_key, size][0], names), diagonal=True) if f1_key else None
                rows, scored = found[metric.key, size]
                unscored = sum(map(len, cells.values())) - scored
                yield Matrix(study, axis, model, size, metric, rows, columns, cells, unscored, f1.value if f1 else None)


def _scores(shelf: StoreSet, cells: CellKeys, metric: str, columns: TestColumns) -> dict[str, dict[int, Floats]]:
    count = columns.counts[ALL]
    return {
        name: {seed: scores for seed, key in keys.items() if (scores := shelf.scores(key, metric, count)) is not None}
        for name, keys in cells.items()
    }


def _rows(
    scores: Mapping[str, Mapping[int, Floats]],
    subdomains: Sequence[str],
    columns: TestColumns,
    limits: tuple[float, float],
) -> tuple[dict[str, MatrixRow | None], int]:
    """Subdomains are compared over the seeds that all of them have finished, if any. Also counts the scored cells."""
    finished = [set(scores.get(name, ())) for name in subdomains]
    common = set.intersection(*finished) if finished else set()
    rows: dict[str, MatrixRow | None] = dict.fromkeys(scores)
    for name, by_seed in scores.items():
        if seeds := common if common and name in subdomains else set(by_seed):
            rows[name] = columns.means({seed: by_seed[seed] for seed in seeds}, limits)
    return rows, sum(map(len, scores.values()))


def _entries(rows: Mapping[str, MatrixRow | None], names: Sequence[str]) -> dict[tuple[str, str], Estimate]:
    found = {(name, tested): row[tested] for name in names if (row := rows.get(name)) for tested in names}
    complete = len(found) == len(names) ** 2 and len({entry.seeds for entry in found.values()}) == 1
    return found if complete else {}


def _mean(entries: Mapping[tuple[str, str], Estimate], diagonal: bool) -> Estimate | None:
    chosen = [entry for (trained, tested), entry in entries.items() if (trained == tested) == diagonal]
    return mean(chosen) if chosen else None
