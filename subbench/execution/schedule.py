"""Finds the cells that a store lacks, and puts them in order."""

from collections.abc import Collection, Sequence

from subbench.store.store import Store
from subbench.study.cells import PlannedCell
from subbench.study.plan import Plan


def find_missing_cells(plans: Sequence[Plan], store: Store, damaged: Collection[str | None] = ()) -> list[PlannedCell]:
    """The first seed and the small sizes come first, so that a study that is cut short is still of use."""
    missing: dict[str, PlannedCell] = {}
    for plan in plans:
        for key, cell in plan.cells.items():
            if key not in damaged and is_done(cell, store):
                continue
            if key not in missing or cell.task.keep:  # Of two plans that share a cell, one may keep its model.
                missing[key] = cell
    return sorted(missing.values(), key=lambda cell: (cell.record.seed, cell.record.size))


def order_for_several_workers(cells: Sequence[PlannedCell]) -> list[PlannedCell]:
    """End on short cells, so that no worker is left alone with a long one.

    The first seed keeps its order. If it is the only seed, its first third does.
    """
    of_first_seed = sum(cell.record.seed == cells[0].record.seed for cell in cells)
    unmoved = of_first_seed if of_first_seed < len(cells) else of_first_seed // 3
    longest_first = sorted(cells[unmoved:], key=lambda cell: (cell.record.seed, -cell.task.work))
    return [*cells[:unmoved], *longest_first]


def is_done(cell: PlannedCell, store: Store) -> bool:
    if cell.task.keep and not store.has_model(cell.key):
        return False
    return store.has_cell(cell.key)
