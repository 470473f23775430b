"""The design of an experiment on one axis: what is trained on, what is tested on, and at which sizes."""

from dataclasses import dataclass
from typing import Literal

ALL = "all"
"""The name of the column that holds every test example."""

Role = Literal["subdomain", "control", "mixture", "untrained"]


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

    @property
    def rest(self) -> float:
        """The share that is left for the other subdomains."""
        return 1 - sum(self.weights.values())


CONTROL = TrainingSet("mixed", "control", {})
"""The row that trains on all the subdomains, in their natural proportions."""
UNTRAINED = TrainingSet("", "untrained", {})
"""The only row of a model that is tested as it is. Its sample is empty."""
BALANCED = "balanced"
"""The name of the mixture that has equal shares of the subdomains."""


@dataclass(frozen=True)
class Matching:
    """The make-up that every subdomain is given on a second `axis`, in training and in the test.

    That axis's subdomains are the strata. `partition` is the key of its partition, and `shares` has the strata that
    are kept.
    """

    axis: str
    partition: str
    shares: dict[str, float]

    @staticmethod
    def name_axis(axis: str, matched_on: str) -> str:
        """Return the name that a matched axis has in a study."""
        return f"{axis} matched on {matched_on}"


@dataclass(frozen=True)
class Design:
    """Every row is trained at every size, and tested on every column."""

    rows: list[TrainingSet]
    columns: list[Subdomain]
    sizes: list[int]
    all_examples: bool = False
    """Whether each row is also trained on all that it has, so at a size of its own."""
    matching: Matching | None = None

    @classmethod
    def without_training(cls, columns: list[Subdomain]) -> "Design":
        return cls([UNTRAINED], columns, [0])

    @property
    def trains(self) -> bool:
        return any(row.is_trained for row in self.rows)

    @property
    def column_names(self) -> list[str]:
        return [column.name for column in self.columns]

    @property
    def factors(self) -> list[str]:
        return list(self.columns[0].levels) if self.columns else []

    def row_names(self, role: Role) -> list[str]:
        """Return the names of the rows that have this role."""
        return [row.name for row in self.rows if row.role == role]

    def joined_with(self, other: "Design") -> "Design":
        """Return the design that has the rows and the sizes of both. They must have the same columns and matching."""
        rows = {row.name: row for row in (*self.rows, *other.rows)}
        sizes = sorted({*self.sizes, *other.sizes})
        return Design(list(rows.values()), self.columns, sizes, self.all_examples or other.all_examples, self.matching)
