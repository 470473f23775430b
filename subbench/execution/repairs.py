"""Finds what is damaged among the stored parts of a study, and sets it aside so that it is made again."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from uuid import uuid4

from subbench.store.confined_folder import Damaged
from subbench.store.records import Partition
from subbench.store.store import Store
from subbench.study.plan import Plan


@dataclass(frozen=True)
class Damage:
    """`cell` is the key of the cell that must be trained again, if any must."""

    path: Path
    notice: str
    cell: str | None = None


def find_damage(plans: Sequence[Plan], store: Store) -> list[Damage]:
    return list({found.path: found for plan in plans for found in _of_plan(plan, store)}.values())


def set_aside(found: Sequence[Damage], store: Store) -> None:
    """Nothing is deleted: it goes to the store's folder "damaged"."""
    for one in found:
        with store.changing():
            (folder := store.inside(store.folder / "damaged")).mkdir(exist_ok=True)
            if one.path.exists():  # Another run may have been first.
                one.path.rename(folder / f"{one.path.name}-{uuid4().hex[:8]}")


def _of_plan(plan: Plan, store: Store) -> Iterator[Damage]:
    count, test = len(plan.test), plan.test.hash
    parts: list[tuple[Path, Callable[[], object]]] = [
        (store.path("tests", test), partial(store.verify, "tests", test, count))
    ]
    fitted = [axis.partition for axis in plan.axes if isinstance(axis.partition, Partition)]
    for partition in (*fitted, *plan.fits.values()):
        parts.append((store.path("partitions", partition.key), partial(store.partition, partition.key)))
    for path, read in parts:
        if path.exists() and (fault := _fault(read)):
            yield Damage(path, f"{fault} It is written again.")
    for key, job in plan.jobs.items():
        if not store.path("cells", key).exists():
            continue
        cell = job.cell
        name = f"The cell of {cell.model}"
        if cell.size:
            name += f" on {cell.size:,} of {cell.trained_on}, seed {cell.seed},"
        scored = [metric for metric in plan.metrics if store.has_scores(key, metric)]
        faults = {metric: fault for metric in scored if (fault := _fault(partial(store.scores, key, metric, count)))}
        fault = _fault(partial(store.verify, "cells", key, count))
        if not fault and store.published:  # It has no predictions to score again.
            fault = " ".join(faults.values())
        if fault:
            yield Damage(store.path("cells", key), f"{name} is damaged, and is trained again. {fault}", key)
        else:
            yield from (
                Damage(store.scores_path(key, m), f"{fault} It is scored again.") for m, fault in faults.items()
            )


def _fault(read: Callable[[], object]) -> str:
    try:
        read()
    except Damaged as error:
        return error.fault
    return ""
