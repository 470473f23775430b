"""Measures one set-up, in a process of its own. It takes its arguments as JSON, and prints each result as JSON."""

import json
import resource
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

import subbench
from benchmarks.speed.measuring_process import RESULT_PREFIX
from benchmarks.speed.setups import build_setup
from benchmarks.speed.time_shares import measure_time_shares
from subbench.core.monitor import Monitor, Progress
from subbench.registry.registry import Registry
from subbench.study.settings import settings_for
from subbench.study.splits import SplitLoader

_WARM_UP_EXAMPLES = 8
_WINDOWS_THAT_SUGGEST_A_GPU = 1000


def serve_steps(setup: str, model: str, dataset: str, windows: int, precision: str) -> None:
    """Warm up and print an empty result. Then time dev examples of about `windows` windows for each line of input."""
    runner: Any = build_setup(setup, model, epochs=1, precision=precision).load()
    examples = _draw_examples(runner, dataset, windows)
    has_graphs_to_compile = windows > _WINDOWS_THAT_SUGGEST_A_GPU
    warm_up = examples if has_graphs_to_compile else examples[:_WARM_UP_EXAMPLES]
    runner.run(warm_up, warm_up, 0)
    _print_result({})
    for _ in sys.stdin:
        _print_result(_time_steps(runner, examples))


def _draw_examples(runner: Any, dataset: str, windows: int) -> list[subbench.Example]:
    """Return dev examples that make at most `windows` windows."""
    test = SplitLoader(Registry()).load(settings_for("eval", {"test": dataset})).test
    candidates = [test.examples[index] for index in test.shuffle("speed")[:windows]]
    candidate_windows = runner.windower.cut(candidates)
    return candidates[: candidate_windows[windows].index] if len(candidate_windows) > windows else candidates


def _time_steps(runner: Any, examples: Sequence[subbench.Example]) -> dict[str, Any]:
    """Train for one epoch on the examples, then predict them."""
    import torch

    start_times: dict[str, float] = {}

    def note_start_of_stage(progress: Progress) -> None:
        if progress.stage not in start_times:
            if torch.cuda.is_initialized():
                torch.cuda.synchronize()
            start_times[progress.stage] = time.perf_counter()

    monitor = Monitor("", note_start_of_stage)
    with monitor.listening():
        runner.run(examples, examples, 1)
    end_time = time.perf_counter()
    if "floor" in monitor.facts:
        return {**monitor.facts, **monitor.facts["floor"], "windows": len(runner.windower.cut(examples))}
    return {
        "training": start_times["predicting"] - start_times["training"],
        "predicting": end_time - start_times["predicting"],
    }


def measure_profile(model: str, dataset: str, windows: int, precision: str) -> dict[str, Any]:
    """Return for each stage the shares of subbench's time, in a second cell."""
    from subbench.training import SpanObjective

    runner: Any = build_setup("subbench", model, epochs=1, precision=precision).load()
    examples = _draw_examples(runner, dataset, windows)
    runner.run(examples, examples[:1], 0)
    trainer = runner.trainer
    cut_windows = runner.windower.cut(examples)
    objective = SpanObjective(trainer.recipe.max_answer_length)
    return {
        "training": measure_time_shares(lambda: trainer.fit(lambda: objective, cut_windows, seed=1)),
        "predicting": measure_time_shares(lambda: trainer.predict(objective, cut_windows)),
    }


def measure_study(setup: str, model: str, dataset: str, precision: str = "auto", **settings: Any) -> dict[str, Any]:
    """Run two cells for each seed, from nothing to the table."""
    with TemporaryDirectory() as out:
        encoder = build_setup(setup, model, epochs=1, precision=precision)
        results = subbench.run(
            axis="answer_length", model=encoder, dataset=dataset, control=False, out=out, quiet=True, **settings
        )
        print(results, file=sys.stderr)
        cells = [json.loads(path.read_bytes()) for path in Path(out).glob("cells/*/cell.json")]
    seconds_by_cell = [cell.get("floor", cell["seconds"]) for cell in cells]
    return {
        **cells[0],
        "training": sum(seconds["training"] for seconds in seconds_by_cell),
        "predicting": sum(seconds["predicting"] for seconds in seconds_by_cell),
    }


class _MemoryWatcher:
    """An executor that notes the peak memory after each cell."""

    name = "watched"

    def __init__(self) -> None:
        self.peaks: list[float] = []

    def map(self, tasks: Sequence[subbench.Task], data: Any, watch: Any) -> Iterator[object]:
        worker = subbench.Worker()
        for task in tasks:
            yield worker.run(task, data, watch)
            self.peaks.append(_peak_gigabytes())


def measure_memory(setup: str, model: str, dataset: str, cells: int) -> dict[str, Any]:
    """Return the peak so far, after each of many small cells."""
    watcher = _MemoryWatcher()
    measure_study(setup, model, dataset, sizes=16, eval_size=6, seeds=cells // 2, executor=watcher)
    return {"peaks": watcher.peaks}


def measure_overhead(setup: str, model: str, dataset: str) -> dict[str, Any]:
    """Run the default study with all but the trainer's passes, and count the windows that those would have had."""
    import torch

    from subbench.training import Trainer, Window

    window_counts = {"training": 0.0, "predicting": 0.0}

    def count_training(trainer: Trainer, objective: object, windows: Sequence[Window], seed: int) -> None:
        window_counts["training"] += trainer.recipe.epochs * len(windows)

    def count_prediction(trainer: Trainer, objective: object, windows: Sequence[Window]) -> torch.Tensor:
        window_counts["predicting"] += len(windows)
        return torch.tensor([[0, window.context_start, window.context_start + 1, 0] for window in windows])

    with TemporaryDirectory() as out, patch.multiple(Trainer, _train=count_training, predict=count_prediction):
        encoder = build_setup(setup, model)
        results = subbench.run(axis="answer_length", model=encoder, dataset=dataset, out=out, quiet=True)
        print(results, file=sys.stderr)
    return {"windows": window_counts}


def measure_quality(setup: str, model: str, dataset: str, seed: int, out: str) -> dict[str, Any]:
    """Return the F1 after training on 2,000 random examples. `out` keeps the cell, so a comparison can be resumed.

    `subbench.run` would train a cell for each half of the random axis, where one is enough.
    """
    from subbench.execution.save import score_stored_cells
    from subbench.execution.task_data import TaskData
    from subbench.store.store import Store
    from subbench.study.plan import Planner

    encoder = build_setup(setup, model, batch_size=16, learning_rate=1e-4)
    values = {"axis": "random", "dataset": dataset, "sizes": 2000, "eval_size": 1000, "seeds": seed, "metric": "f1"}
    registry = Registry()
    store = Store(Path(out))
    plan = Planner(registry, store, SplitLoader(registry)).plan(settings_for("run", {**values, "model": encoder}))
    planned = next(planned for planned in plan.cells.values() if planned.record.seed == seed)
    store.create()
    if not store.has_cell(planned.task.key):
        result = subbench.Worker().run(planned.task, TaskData.for_cells([planned]))
        if isinstance(result, subbench.Failure):
            sys.exit(result.traceback)
        store.add_cell(result.key, result.details, result.predictions, planned.test.examples, {})
    score_stored_cells(plan, store)
    return {"f1": fmean(store.read_scores(planned.task.key, plan.record.metrics[0].key, len(planned.test)))}


def _peak_gigabytes() -> float:
    """Return the peak memory of this process, or of its largest worker if that is more."""
    return max(_read_own_peak_bytes(), _read_peak_bytes(resource.RUSAGE_CHILDREN)) / 1e9


def _read_own_peak_bytes() -> int:
    if sys.platform != "linux":
        return _read_peak_bytes(resource.RUSAGE_SELF)
    # On Linux, `getrusage` starts from the peak of the process that started this one.
    kilobytes = Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]
    return 1024 * int(kilobytes)


def _read_peak_bytes(who: int) -> int:
    bytes_per_unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(who).ru_maxrss * bytes_per_unit


def _print_result(measurement: dict[str, Any]) -> None:
    print(RESULT_PREFIX, json.dumps({**measurement, "memory": _peak_gigabytes()}), flush=True)


_MEASUREMENTS: dict[str, Callable[..., dict[str, Any]]] = {
    "profile": measure_profile,
    "study": measure_study,
    "memory": measure_memory,
    "overhead": measure_overhead,
    "quality": measure_quality,
}

if __name__ == "__main__":
    part, arguments = sys.argv[1:]
    if part == "steps":
        serve_steps(**json.loads(arguments))
    else:
        _print_result(_MEASUREMENTS[part](**json.loads(arguments)))
