"""One measurement, in a process of its own. It takes its arguments as JSON, and prints its result as JSON."""

import json
import resource
import sys
import time
from collections.abc import Callable
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

import subbench
from benchmarks.speed.setups import build
from subbench.core.monitor import Monitor, Progress
from subbench.registry.registry import Registry
from subbench.study.settings import settings_for
from subbench.study.splits import SplitLoader

_WARM_UP = 8


def steps(setup: str, model: str, dataset: str, windows: int) -> dict[str, Any]:
    """Train for one epoch on dev examples that make about `windows` windows, then predict them."""
    import torch

    runner: Any = build(setup, model, epochs=1).load()
    pool = SplitLoader(Registry()).load(settings_for("eval", {"test": dataset})).test
    drawn = [pool.examples[index] for index in pool.shuffle("speed")[:windows]]
    cut = runner.windower.cut(drawn)
    examples = drawn[: cut[windows].index] if len(cut) > windows else drawn
    warm_up = examples if windows > 1000 else drawn[: cut[_WARM_UP].index + 1]  # A GPU has graphs to compile.
    runner.run(warm_up, warm_up, 0)
    starts: dict[str, float] = {}

    def watch(progress: Progress) -> None:
        if torch.cuda.is_initialized() and progress.stage not in starts:
            torch.cuda.synchronize()
        starts.setdefault(progress.stage, time.perf_counter())

    with (monitor := Monitor("", watch)).listening():
        runner.run(examples, examples, 1)
    if "floor" in monitor.facts:
        return {**monitor.facts, **monitor.facts["floor"], "windows": len(runner.windower.cut(examples))}
    training = starts["predicting"] - starts["training"]
    return {"training": training, "predicting": time.perf_counter() - starts["predicting"]}


def study(setup: str, model: str, dataset: str, **settings: Any) -> dict[str, Any]:
    """Two cells for each seed, from nothing to the table."""
    with TemporaryDirectory() as out:
        entry = build(setup, model, epochs=1)
        table = subbench.run(
            axis="answer_length", model=entry, dataset=dataset, control=False, out=out, quiet=True, **settings
        )
        print(table, file=sys.stderr)
        cells = [json.loads(path.read_bytes()) for path in Path(out).glob("cells/*/cell.json")]
    seconds = {stage: sum(c.get("floor", c["seconds"])[stage] for c in cells) for stage in ("training", "predicting")}
    return {**cells[0], **seconds}


def memory(setup: str, model: str, dataset: str, cells: int) -> dict[str, Any]:
    """The peak so far, after each of many small cells."""
    peaks: list[float] = []

    class Watched:
        name = "watched"

        def map(self, tasks: Any, data: Any, watch: Any) -> Any:
            worker = subbench.Worker()
            for task in tasks:
                yield worker.run(task, data, watch)
                peaks.append(_peak_gigabytes())

    study(setup, model, dataset, sizes=16, eval_size=6, seeds=cells // 2, executor=Watched())
    return {"peaks": peaks}


def overhead(setup: str, model: str, dataset: str) -> dict[str, Any]:
    """The default study, with all but the trainer's passes. Gives the windows that those would have had."""
    import torch

    from subbench.training import Trainer

    counts = {"training": 0.0, "predicting": 0.0}

    def train(trainer: Trainer, objective: object, windows: Any, seed: int) -> None:
        counts["training"] += trainer.recipe.epochs * len(windows)

    def predict(trainer: Trainer, objective: object, windows: Any) -> Any:
        counts["predicting"] += len(windows)
        return torch.tensor([[0, window.context_start, window.context_start + 1, 0] for window in windows])

    with TemporaryDirectory() as out, patch.multiple(Trainer, _train=train, predict=predict):
        str(subbench.run(axis="answer_length", model=build(setup, model), dataset=dataset, out=out, quiet=True))
    return counts


def quality(setup: str, model: str, dataset: str, seed: int, out: str) -> dict[str, Any]:
    """F1 after training on 2,000 random examples. `out` keeps the cell, so an interrupted comparison resumes."""
    from subbench.execution.save import score_stored_cells
    from subbench.execution.task_data import TaskData
    from subbench.store.store import Store
    from subbench.study.plan import Planner

    given = {"axis": "random", "dataset": dataset, "sizes": 2000, "eval_size": 1000, "seeds": seed, "metric": "f1"}
    entry = build(setup, model, batch_size=16, learning_rate=1e-4)
    registry, store = Registry(), Store(Path(out))
    plan = Planner(registry, store, SplitLoader(registry)).plan(settings_for("run", {**given, "model": entry}))
    job = next(job for job in plan.cells.values() if job.record.seed == seed)
    store.create()
    if not store.has_cell(job.task.key):
        result = subbench.Worker().run(job.task, TaskData.for_cells([job]))
        if isinstance(result, subbench.Failure):
            sys.exit(result.traceback)
        store.add_cell(result.key, result.details, result.predictions, job.test.examples, {})
    score_stored_cells(plan, store)
    return {"f1": fmean(store.read_scores(job.task.key, plan.record.metrics[0].key, len(job.test)))}


def _peak_gigabytes() -> float:
    kinds = resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN
    return max(resource.getrusage(kind).ru_maxrss for kind in kinds) * (1 if sys.platform == "darwin" else 1024) / 1e9


PARTS: dict[str, Callable[..., dict[str, Any]]] = {
    part.__name__: part for part in (steps, study, memory, overhead, quality)
}

if __name__ == "__main__":
    found = PARTS[sys.argv[1]](**json.loads(sys.argv[2]))
    print(json.dumps({**found, "memory": _peak_gigabytes()}))
