"""The trained-on by tested-on matrix, and the numbers that sum it up."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import isfinite

from subbench.analysis.contrasts import Contrast, Place, gap_contrast, row_places, subdomain_places
from subbench.analysis.document_clusters import MatrixColumns
from subbench.analysis.estimates import Estimate, mean
from subbench.analysis.loaded_study import LoadedStudy
from subbench.analysis.worst_subdomain import find_worst
from subbench.core.design import ALL, UNTRAINED, Design
from subbench.store.records import AxisRecord, MetricRecord, ModelRecord, StudyRecord

MatrixRow = Mapping[str, Estimate]
"""The scores of what was trained on one training set: on each test subdomain, and on "all"."""
CellKeys = Mapping[str, Mapping[int, str]]
"""The keys of cells, by the row's name and then by the seed."""


@dataclass(frozen=True, eq=False)
class Matrix:
    """One model's scores on one axis, at one size, by one metric."""

    loaded: LoadedStudy
    axis: AxisRecord
    model: ModelRecord
    size: int
    metric: MetricRecord
    rows: Mapping[str, MatrixRow | None]
    """Each planned row. One that has no finished cell is None."""
    columns: MatrixColumns
    cells: CellKeys
    unscored: int
    """How many of the planned `cells` have no score."""
    answerable_f1: float | None
    """The in-subdomain F1 on the questions that have an answer, whatever the metric."""

    @property
    def study(self) -> StudyRecord:
        return self.loaded.record

    @property
    def design(self) -> Design:
        return self.axis.design

    @property
    def trained(self) -> bool:
        return self.design.trains

    @property
    def has_scores(self) -> bool:
        return any(self.rows.values())

    @property
    def seeks_the_gap(self) -> bool:
        """Whether every subdomain's row is planned at this size, as the gap needs."""
        names = self.design.column_names
        return len(names) > 1 and all(name in self.cells for name in names)

    @property
    def rows_beside_the_gap(self) -> list[str]:
        """The planned rows that the gap's leaderboard doesn't show: mixtures, and every row if there is no gap."""
        mixtures = self.design.row_names("mixture")
        return [row for row in self.rows if self.trained and (row in mixtures or not self.seeks_the_gap)]

    @property
    def finished_rows_beside_the_gap(self) -> dict[str, MatrixRow]:
        return {name: row for name in self.rows_beside_the_gap if (row := self.rows[name])}

    @property
    def untrained_row(self) -> MatrixRow | None:
        """The only row of a model that was only tested."""
        return self.rows.get(UNTRAINED.name)

    def read_entries(self, places: Sequence[Place]) -> dict[Place, Estimate]:
        """Return these entries, or none unless all of them are there and come from the same seeds."""
        entries = {}
        for place in places:
            row = self.rows.get(place.trained_on)
            if row is None:
                return {}
            entries[place] = row[place.tested_on]
        return entries if len({entry.seeds for entry in entries.values()}) == 1 else {}

    def mean_of(self, places: Sequence[Place]) -> Estimate | None:
        entries = self.read_entries(places)
        return mean([entries[place] for place in places]) if entries else None

    def estimate(self, contrast: Contrast) -> Estimate | None:
        """Return the contrast's value, or None unless all its entries are there and come from the same seeds."""
        first = self.mean_of(contrast.first)
        second = self.mean_of(contrast.second)
        if first and second and first.seeds == second.seeds:
            return first.minus(second)
        return None

    @cached_property
    def entries(self) -> dict[Place, Estimate]:
        """The entries that the model is judged by, which leaves out the control. It is empty if any is missing."""
        if self.trained:
            return self.read_entries(subdomain_places(self.design)) if self.seeks_the_gap else {}
        return self.read_entries(row_places(self.design, UNTRAINED.name) or [Place(UNTRAINED.name, ALL)])

    @property
    def seeds(self) -> tuple[int, ...]:
        """The seeds that stand behind the entries."""
        return next((entry.seeds for entry in self.entries.values()), ())

    @cached_property
    def in_subdomain(self) -> Estimate | None:
        return self.mean_of(gap_contrast(self.design).first) if self.entries else None

    @cached_property
    def out_of_subdomain(self) -> Estimate | None:
        return self.mean_of(gap_contrast(self.design).second) if self.entries else None

    @cached_property
    def gap(self) -> Estimate | None:
        """In subdomain minus out of subdomain. A metric that only describes predictions has no gap."""
        return self.estimate(gap_contrast(self.design)) if self.metric.sign else None

    @property
    def control(self) -> Estimate | None:
        """The control's mean over the subdomains, each of which counts once, as it does in the matrix."""
        controls = self.design.row_names("control")
        return self.mean_of(row_places(self.design, controls[0])) if controls else None

    @property
    def worst_place(self) -> Place | None:
        return min(self.entries, key=lambda place: self.metric.sign * self.entries[place].value, default=None)

    @cached_property
    def worst(self) -> Estimate | None:
        return find_worst(list(self.entries.values()), self.metric.sign) if self.entries else None

    def shade(self, value: float) -> float:
        """For a heat map: place a value between 0, the bad end of the metric's range, and 1, the good end."""
        low, high = self.metric.range
        if not isfinite(high - low):
            values = [score.value for row in self.rows.values() if row for score in row.values()]
            low, high = min(values), max(values)
        share = (value - low) / ((high - low) or 1)
        return 1 - share if self.metric.sign < 0 else share
