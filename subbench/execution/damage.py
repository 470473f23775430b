"""Finds what is damaged among the stored parts of a study, and sets it aside so that it is made again."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from uuid import uuid4

from subbench.store.confined_folder import Damaged
from subbench.store.store import Store
from subbench.study.cells import PlannedCell
from subbench.study.plan import Plan


@dataclass(frozen=True)
class Damage:
    """`cell` is the key of the cell that must be trained again, if any must."""

    path: Path
    notice: str
    cell: str | None = None


def find_damage(plans: Sequence[Plan], store: Store) -> list[Damage]:
    damages: list[Damage] = []
    for plan in plans:
        damages += _check_test_and_partitions(plan, store)
        for cell in plan.cells.values():
            damages += _check_cell(cell, plan, store)
    return list({damage.path: damage for damage in damages}.values())


def set_aside(damages: Sequence[Damage], store: Store) -> None:
    """Move what is damaged to the store's folder "damaged". Nothing is deleted."""
    for damage in damages:
        with store.changing():
            folder = store.confine(store.folder / "damaged")
            folder.mkdir(exist_ok=True)
            if damage.path.exists():  # Another run may have been first.
                damage.path.rename(folder / f"{damage.path.name}-{uuid4().hex[:8]}")


def _check_test_and_partitions(plan: Plan, store: Store) -> Iterator[Damage]:
    path = store.path("tests", plan.test.hash)
    if path.exists() and (fault := _try_reading(store.verify, "tests", plan.test.hash, len(plan.test))):
        yield Damage(path, f"{fault} It is written again.")
    partitions = [partition for axis in plan.axes for partition in axis.partitions]
    for partition in (*partitions, *plan.fits.values()):
        path = store.path("partitions", partition.key)
        if path.exists() and (fault := _try_reading(store.read_partition, partition.key)):
            yield Damage(path, f"{fault} It is written again.")


def _check_cell(cell: PlannedCell, plan: Plan, store: Store) -> Iterator[Damage]:
    path = store.path("cells", cell.key)
    if not path.exists():
        return
    score_faults = {}
    scored_by = [metric for metric in plan.metrics if store.has_scores(cell.key, metric)]
    for metric in scored_by:
        if fault := _try_reading(store.read_scores, cell.key, metric, len(plan.test)):
            score_faults[metric] = fault
    cell_fault = _try_reading(store.verify, "cells", cell.key, len(plan.test))
    if not cell_fault and store.published:  # It has no predictions to score again.
        cell_fault = " ".join(score_faults.values())
    if cell_fault:
        yield Damage(path, f"{_describe_cell(cell)} is damaged, and is trained again. {cell_fault}", cell.key)
        return
    for metric, fault in score_faults.items():
        yield Damage(store.scores_path(cell.key, metric), f"{fault} It is scored again.")


def _describe_cell(cell: PlannedCell) -> str:
    record = cell.record
    if not cell.row.is_trained:
        return f"The cell of {record.model}"
    return f"The cell of {record.model} on {record.size:,} of {record.trained_on}, seed {record.seed},"


def _try_reading(read: Callable[..., object], *arguments: Any) -> str:
    """Return what is wrong with the entry that `read` reads, or an empty string."""
    try:
        read(*arguments)
    except Damaged as error:
        return error.fault
    return ""
