"""The design of an experiment on one axis: what is trained on, what is tested on, and at which sizes."""

from dataclasses import dataclass
from typing import Literal

ALL = "all"
"""The name of the column that holds every test example."""

Role = Literal["subdomain", "control", "untrained"]


@dataclass(frozen=True)
class Subdomain:
    """A column of the matrix.

    `levels` gives its part on each factor. A plain axis has one factor, and a crossing has one for each of its axes,
    as in {"answer_length": "short", "question_type": "HUM"}.
    """

    name: str
    levels: dict[str, str]


@dataclass(frozen=True)
class TrainingSet:
    """A row of the matrix.

    `weights` gives the share that a subdomain has in the row's samples. The other subdomains fill what is left, in
    their natural proportions.
    """

    name: str
    role: Role
    weights: dict[str, float]

    @classmethod
    def of_subdomain(cls, name: str) -> "TrainingSet":
        return cls(name, "subdomain", {name: 1.0})

    @property
    def is_trained(self) -> bool:
        return self.role != "untrained"


CONTROL = TrainingSet("mixed", "control", {})
"""The row that trains on all the subdomains, in their natural proportions."""
UNTRAINED = TrainingSet("", "untrained", {})
"""The only row of a model that is tested as it is. Its sample is empty."""


@dataclass(frozen=True)
class Design:
    """Every row is trained at every size, and tested on every column."""

    rows: list[TrainingSet]
    columns: list[Subdomain]
    sizes: list[int]

    @classmethod
    def without_training(cls, columns: list[Subdomain]) -> "Design":
        return cls([UNTRAINED], columns, [0])

    @property
    def trains(self) -> bool:
        return any(row.is_trained for row in self.rows)

    @property
    def column_names(self) -> list[str]:
        return [column.name for column in self.columns]

    def row_names(self, role: Role) -> list[str]:
        """Return the names of the rows that have this role."""
        return [row.name for row in self.rows if row.role == role]

    def joined_with(self, other: "Design") -> "Design":
        """Return the design that has the rows and the sizes of both. They must have the same columns."""
        rows = {row.name: row for row in (*self.rows, *other.rows)}
        return Design(list(rows.values()), self.columns, sorted({*self.sizes, *other.sizes}))
