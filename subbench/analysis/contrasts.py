"""The comparisons that can be made within a matrix. Each takes the mean of some entries from that of others."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import permutations
from typing import NamedTuple

from subbench.core.design import Design


class Place(NamedTuple):
    """An entry of the matrix, by the names of its row and its column."""

    trained_on: str
    tested_on: str


@dataclass(frozen=True)
class Contrast:
    """The mean of the entries in `first`, minus the mean of those in `second`."""

    first: Sequence[Place]
    second: Sequence[Place]


def gap_contrast(design: Design) -> Contrast:
    """Set each subdomain's row on its own column against that row on the other columns."""
    places = subdomain_places(design)
    inside = [place for place in places if place.trained_on == place.tested_on]
    outside = [place for place in places if place.trained_on != place.tested_on]
    return Contrast(inside, outside)


def factor_contrast(design: Design, factor: str) -> Contrast:
    """Set each subdomain's row on its own column against the rows that differ from that column in one factor alone."""
    own = []
    neighbours = []
    for row, column in permutations(design.columns, 2):
        differences = [name for name in row.levels if row.levels[name] != column.levels[name]]
        if differences == [factor]:
            # Once for each neighbour, so that a hard column weighs the same on both sides.
            own.append(Place(column.name, column.name))
            neighbours.append(Place(row.name, column.name))
    return Contrast(own, neighbours)


def row_contrast(first_row: str, second_row: str, tested_on: str) -> Contrast:
    """Set two rows against each other within one column."""
    return Contrast([Place(first_row, tested_on)], [Place(second_row, tested_on)])


def subdomain_places(design: Design) -> list[Place]:
    """Return the square that has a row and a column for each subdomain."""
    return [Place(row, column) for row in design.column_names for column in design.column_names]


def row_places(design: Design, row: str) -> list[Place]:
    return [Place(row, column) for column in design.column_names]
