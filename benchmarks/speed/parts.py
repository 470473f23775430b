"""The benchmark's parts. Each starts its measurements in processes of their own, and yields what is to be printed."""

from argparse import Namespace
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from itertools import product
from math import sqrt
from statistics import fmean, median, variance
from tempfile import TemporaryDirectory

from benchmarks.speed.commands import time_commands
from benchmarks.speed.measuring_process import Measurement, MeasurementFailed, MeasuringProcess, measure
from subbench.reporting.blocks import Block, Table

MeasurementsBySetup = Mapping[str, Sequence[Measurement]]

_STAGES = ("training", "predicting")
_TUNED_WITH_RANDOM_BATCHES = "tuned:grouped=false"


def report_steps(flags: Namespace) -> Iterator[Block]:
    """A set-up that fails is left out of the table, and the failure is raised after that."""
    for model, dataset in product(flags.model, flags.dataset):
        measurements, failures = _measure_steps(_list_setups(flags), flags, model, dataset)
        if "floor" in measurements:
            window_count = measurements["floor"][0]["windows"]
            yield from _tabulate_seconds(f"{window_count:,} windows of {dataset}, {model}", measurements, _STAGES)
        if failures:
            raise failures[0]


def report_profile(flags: Namespace) -> Iterator[Block]:
    for model, dataset in product(flags.model, flags.dataset):
        shares = measure("profile", model=model, dataset=dataset, windows=flags.windows, precision=flags.precision)
        rows = [[kind, *(f"{shares[stage][kind]:.1%}" for stage in _STAGES)] for kind in shares["training"]]
        yield Table(f"Where subbench's time goes on {dataset}, {model}", ["operations", *_STAGES], [rows])


def report_study(flags: Namespace) -> Iterator[Block]:
    settings = {"sizes": flags.size, "eval_size": flags.eval_size, "seeds": flags.seeds, "precision": flags.precision}
    setups = _list_setups(flags)
    for model, dataset in product(flags.model, flags.dataset):
        measurements: dict[str, list[Measurement]] = {setup: [] for setup in setups}
        for setup in _take_turns(setups, flags.rounds):
            workers = 1 if setup == "floor" else flags.workers  # The floor's peak rate is that of all the cores.
            measurement = measure("study", setup=setup, model=model, dataset=dataset, workers=workers, **settings)
            measurements[setup].append(measurement)
        for floor in measurements["floor"]:  # The floor computes nothing, so its own process's time would mean nothing.
            floor["process"] = floor["training"] + floor["predicting"]
        yield from _tabulate_seconds(f"A whole study on {dataset}, {model}", measurements, ("process", *_STAGES))


def report_memory(flags: Namespace) -> Iterator[Block]:
    for model, dataset in product(flags.model, flags.dataset):
        peaks = measure("memory", setup="subbench", cells=50, model=model, dataset=dataset)["peaks"]
        history = ", ".join(f"{peaks[cell_count - 1]:.2f} after {cell_count}" for cell_count in (1, 10, 25, 50))
        yield f"Peak memory in GB over small cells of {model} on {dataset}: {history}."


def report_overhead(flags: Namespace) -> Iterator[Block]:
    for model, dataset in product(flags.model, flags.dataset):
        overhead = measure("overhead", setup="subbench", model=model, dataset=dataset)
        measurements, failures = _measure_steps(["subbench"], flags, model, dataset)
        if failures:
            raise failures[0]
        steps = {stage: median(timing[stage] for timing in measurements["subbench"]) for stage in _STAGES}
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
            scores[setup] = [measure("quality", setup=setup, seed=seed, **arguments)["f1"] for seed in seeds]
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
    "profile": report_profile,
    "study": report_study,
    "memory": report_memory,
    "overhead": report_overhead,
    "quality": report_quality,
    "commands": report_commands,
}


def _list_setups(flags: Namespace) -> list[str]:
    return list(dict.fromkeys([*flags.setup, "floor"]))


def _take_turns(setups: Sequence[str], rounds: int) -> Iterator[str]:
    """Yield each set-up once a round. Each round starts one set-up later, so that a machine's drift favours none."""
    for round_number in range(rounds):
        first = round_number % len(setups)
        yield from setups[first:]
        yield from setups[:first]


def _measure_steps(
    setups: Sequence[str], flags: Namespace, model: str, dataset: str
) -> tuple[MeasurementsBySetup, list[MeasurementFailed]]:
    """Warm all the set-ups up at once, and then time them one at a time."""
    arguments = {"model": model, "dataset": dataset, "windows": flags.windows, "precision": flags.precision}
    measurements: dict[str, list[Measurement]] = {}
    failures = []
    with ExitStack() as stack:
        processes = {
            setup: stack.enter_context(MeasuringProcess("steps", setup=setup, **arguments)) for setup in setups
        }
        for setup, process in processes.items():
            try:
                process.read_result()
                measurements[setup] = []
            except MeasurementFailed as failure:
                failures.append(failure)
        for setup in _take_turns(setups, flags.rounds):
            try:
                if setup in measurements:
                    measurements[setup].append(processes[setup].measure_again())
            except MeasurementFailed as failure:
                failures.append(failure)
                del measurements[setup]
    return measurements, failures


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
