"""The benchmark's parts. Each starts its measurements in processes of their own, and yields what is to be printed."""

import json
import subprocess
import sys
import time
from argparse import Namespace
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import product
from math import sqrt
from statistics import fmean, median, variance
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.speed.commands import time_commands
from subbench.reporting.blocks import Block, Table

Measurement = dict[str, Any]
MeasurementsBySetup = Mapping[str, Sequence[Measurement]]

_STAGES = ("training", "predicting")
_TUNED_WITH_RANDOM_BATCHES = "tuned:grouped=false"


def report_steps(flags: Namespace) -> Iterator[Block]:
    for model, dataset in product(flags.model, flags.dataset):
        measurements = _measure_in_turn("steps", flags, windows=flags.windows, model=model, dataset=dataset)
        window_count = measurements["floor"][0]["windows"]
        yield from _tabulate_seconds(f"{window_count:,} windows of {dataset}, {model}", measurements, _STAGES)


def report_study(flags: Namespace) -> Iterator[Block]:
    settings = {"sizes": flags.size, "eval_size": flags.eval_size, "seeds": flags.seeds, "workers": flags.workers}
    for model, dataset in product(flags.model, flags.dataset):
        measurements = _measure_in_turn("study", flags, **settings, model=model, dataset=dataset)
        yield from _tabulate_seconds(f"A whole study on {dataset}, {model}", measurements, ("process", *_STAGES))


def report_memory(flags: Namespace) -> Iterator[Block]:
    for model, dataset in product(flags.model, flags.dataset):
        peaks = _measure("memory", setup="subbench", cells=50, model=model, dataset=dataset)["peaks"]
        history = ", ".join(f"{peaks[cell_count - 1]:.2f} after {cell_count}" for cell_count in (1, 10, 25, 50))
        yield f"Peak memory in GB over small cells of {model} on {dataset}: {history}."


def report_overhead(flags: Namespace) -> Iterator[Block]:
    for model, dataset in product(flags.model, flags.dataset):
        overhead = _measure("overhead", setup="subbench", model=model, dataset=dataset)
        steps = _measure("steps", setup="subbench", windows=flags.windows, model=model, dataset=dataset)
        outside_passes = overhead["process"]
        in_passes = sum(overhead["windows"][stage] * steps[stage] / flags.windows for stage in _STAGES)
        yield (
            f"The default study of {model} on {dataset} spends {outside_passes:.0f} s outside the passes, "
            f"and a projected {in_passes:,.0f} s in them: {outside_passes / (outside_passes + in_passes):.2%}."
        )


def report_quality(flags: Namespace) -> Iterator[Block]:
    scores: dict[str, list[float]] = {}
    with TemporaryDirectory() as scratch:
        arguments = {"model": "minilm", "dataset": "squad", "out": flags.out or scratch}
        for setup in ("subbench", _TUNED_WITH_RANDOM_BATCHES):
            seeds = range(1, flags.rounds + 1)
            scores[setup] = [_measure("quality", setup=setup, seed=seed, **arguments)["f1"] for seed in seeds]
    rows = []
    for setup, setup_scores in scores.items():
        rows.append([setup, ", ".join(f"{f1:.1f}" for f1 in setup_scores), f"{fmean(setup_scores):.1f}"])
    yield Table("F1 of MiniLM on SQuAD, at size 2,000", ["set-up", "seeds", "mean"], [rows])
    if flags.rounds > 1:
        difference = fmean(scores["subbench"]) - fmean(scores[_TUNED_WITH_RANDOM_BATCHES])
        standard_error = sqrt(sum(variance(setup_scores) / flags.rounds for setup_scores in scores.values()))
        yield f"The difference is {difference:.1f}, with a standard error of {standard_error:.1f}."


def report_commands(flags: Namespace) -> Iterator[Block]:
    yield time_commands(flags.rounds)


PARTS: dict[str, Callable[[Namespace], Iterator[Block]]] = {
    "steps": report_steps,
    "study": report_study,
    "memory": report_memory,
    "overhead": report_overhead,
    "quality": report_quality,
    "commands": report_commands,
}


def _measure(part: str, **arguments: Any) -> Measurement:
    """Run one measurement in a new process, and add the seconds that the whole process took."""
    command = [sys.executable, "-m", "benchmarks.speed.measurements", part, json.dumps(arguments)]
    start = time.perf_counter()
    process = subprocess.run(command, capture_output=True, text=True)
    seconds = time.perf_counter() - start
    if process.returncode:
        sys.exit(f"{part} failed for {arguments}:\n{process.stderr}")
    measurement = {**json.loads(process.stdout.splitlines()[-1]), "process": seconds}
    print(part, json.dumps(arguments), json.dumps(measurement), file=sys.stderr, flush=True)
    return measurement


def _measure_in_turn(part: str, flags: Namespace, **arguments: Any) -> MeasurementsBySetup:
    """Measure each set-up and the floor. Each round starts one set-up later, so that a machine's drift favours none."""
    setups = list(dict.fromkeys([*flags.setup, "floor"]))
    measurements: dict[str, list[Measurement]] = {setup: [] for setup in setups}
    for round_number in range(flags.rounds):
        first = round_number % len(setups)
        for setup in setups[first:] + setups[:first]:
            measurements[setup].append(_measure(part, setup=setup, **arguments))
    for floor in measurements["floor"]:  # The floor computes nothing, so its own process's time would mean nothing.
        floor["process"] = floor["training"] + floor["predicting"]
    return measurements


def _tabulate_seconds(title: str, measurements: MeasurementsBySetup, stages: Sequence[str]) -> Iterator[Block]:
    """Yield a table of seconds as "median (lowest to highest)", each followed by its ratio to subbench's."""
    header = ["set-up"]
    for stage in stages:
        header += [f"{stage}, s", "ratio"]
    rows = []
    for setup, rounds in measurements.items():
        row = [setup]
        for stage in stages:
            seconds = [measurement[stage] for measurement in rounds]
            reference = median(measurement[stage] for measurement in measurements.get("subbench", rounds))
            spread = f" ({min(seconds):.2f} to {max(seconds):.2f})" if len(rounds) > 1 else ""
            row += [f"{median(seconds):.2f}{spread}", f"{median(seconds) / reference:.2f}"]
        peak_memory = max(measurement["memory"] for measurement in rounds)
        rows.append([*row, "" if setup == "floor" else f"{peak_memory:.1f}"])
    yield Table(title, [*header, "peak memory, GB"], [rows])
    floors = measurements["floor"]
    yield f"{floors[0]['hardware']}. Peak rate: {median(floor['gigaflops'] for floor in floors):,.0f} GFLOP/s."
