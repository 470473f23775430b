"""Times subbench beside stock Hugging Face set-ups, in turn, on the same examples and threads."""

import argparse
import json
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from math import sqrt
from statistics import fmean, median, variance
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.speed.commands import command_table
from subbench.reporting.blocks import Block, Table
from subbench.reporting.formats.markup import as_markdown

Runs = Mapping[str, Sequence[Mapping[str, Any]]]
PARTS = ("steps", "study", "memory", "overhead", "quality", "commands")
RANDOM_BATCHES = "tuned:grouped=false"


def measure(part: str, **arguments: Any) -> dict[str, Any]:
    start = time.perf_counter()
    command = [sys.executable, "-m", "benchmarks.speed.measure", part, json.dumps(arguments)]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{part} failed for {arguments}:\n{done.stderr}")
    found = {**json.loads(done.stdout.splitlines()[-1]), "process": time.perf_counter() - start}
    print(part, json.dumps(arguments), json.dumps(found), file=sys.stderr, flush=True)
    return found


def in_turn(part: str, setups: Sequence[str], rounds: int, **arguments: Any) -> Runs:
    """Each round starts one set-up later, so that a machine's drift favours none."""
    runs: dict[str, list[dict[str, Any]]] = {setup: [] for setup in dict.fromkeys([*setups, "floor"])}
    for number in range(rounds):
        for setup in (list(runs) * 2)[number % len(runs) :][: len(runs)]:
            runs[setup].append(measure(part, setup=setup, **arguments))
    for run in runs["floor"]:
        run["process"] = run["training"] + run["predicting"]
    return runs


def timings(title: str, runs: Runs, stages: Sequence[str]) -> Iterator[Block]:
    """Seconds as median (lowest to highest), each followed by its ratio to subbench's."""
    rows = []
    for setup, own in runs.items():
        row = [setup]
        for stage in stages:
            seconds = [run[stage] for run in own]
            ours = median(run[stage] for run in runs.get("subbench", own))
            spread = f" ({min(seconds):.2f} to {max(seconds):.2f})" if len(own) > 1 else ""
            row += [f"{median(seconds):.2f}{spread}", f"{median(seconds) / ours:.2f}"]
        rows.append([*row, "" if setup == "floor" else f"{max(run['memory'] for run in own):.1f}"])
    header = ["set-up", *(name for stage in stages for name in (f"{stage}, s", "ratio")), "peak memory, GB"]
    yield Table(title, header, [rows])
    floor = runs["floor"]
    yield f"{floor[0]['hardware']}. Peak rate: {median(run['gigaflops'] for run in floor):,.0f} GFLOP/s."


def quality(rounds: int, out: str) -> Iterator[Block]:
    setups, data = ("subbench", RANDOM_BATCHES), {"model": "minilm", "dataset": "squad", "out": out}
    scores = [
        [measure("quality", setup=setup, seed=seed, **data)["f1"] for seed in range(1, rounds + 1)] for setup in setups
    ]
    rows = [
        [setup, ", ".join(f"{f1:.1f}" for f1 in own), f"{fmean(own):.1f}"]
        for setup, own in zip(setups, scores, strict=True)
    ]
    yield Table("F1 of MiniLM on SQuAD, at size 2,000", ["set-up", "seeds", "mean"], [rows])
    if rounds > 1:
        error = sqrt(sum(variance(own) / rounds for own in scores))
        yield f"The difference is {fmean(scores[0]) - fmean(scores[1]):.1f}, with a standard error of {error:.1f}."


def blocks(part: str, asked: argparse.Namespace, scratch: str) -> Iterator[Block]:
    if part == "commands":
        yield command_table(asked.rounds)
    elif part == "quality":
        yield from quality(asked.rounds, asked.out or scratch)
    for model, dataset in product(asked.model, asked.dataset):
        data = {"model": model, "dataset": dataset}
        if part == "steps":
            runs = in_turn(part, asked.setup, asked.rounds, windows=asked.windows, **data)
            title = f"{runs['floor'][0]['windows']:,} windows of {dataset}, {model}"
            yield from timings(title, runs, ("training", "predicting"))
        elif part == "study":
            sizes = {"sizes": asked.size, "eval_size": asked.eval_size, "seeds": asked.seeds, "workers": asked.workers}
            runs = in_turn(part, asked.setup, asked.rounds, **sizes, **data)
            yield from timings(f"A whole study on {dataset}, {model}", runs, ("process", "training", "predicting"))
        elif part == "overhead":
            rest, rate = (
                measure(part, setup="subbench", **data),
                measure("steps", setup="subbench", windows=asked.windows, **data),
            )
            passes = sum(rest[stage] * rate[stage] / asked.windows for stage in ("training", "predicting"))
            yield (
                f"The default study of {model} on {dataset} spends {rest['process']:.0f} s outside the passes, "
                f"and a projected {passes:,.0f} s in them: {rest['process'] / (rest['process'] + passes):.2%}."
            )
        elif part == "memory":
            peaks = measure(part, setup="subbench", cells=50, **data)["peaks"]
            after = ", ".join(f"{peaks[cell - 1]:.2f} after {cell}" for cell in (1, 10, 25, 50))
            yield f"Peak memory in GB over small cells of {model} on {dataset}: {after}."


def main() -> None:
    parser = argparse.ArgumentParser(
        "scripts/benchmark", description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    flag = parser.add_argument
    flag("--part", nargs="+", choices=PARTS, default=PARTS, help="what to measure")
    flag("--model", nargs="+", default=["bert", "minilm"], help="these two, a hub id or a folder")
    flag("--dataset", nargs="+", default=["squad", "newsqa"], help="steps needs only their test split")
    flag("--setup", nargs="+", default=["paper", "tuned", "subbench"], help="tuned:train_batch=2 tries other settings")
    flag("--rounds", type=int, default=3, help="measurements of each set-up, or seeds for quality")
    flag("--windows", type=int, default=48, help="for steps")
    flag("--size", type=int, default=720, help="for study: training examples in a cell")
    flag("--eval-size", type=int, default=480, help="for study: test examples")
    flag("--seeds", type=int, default=1, help="for study: each adds two cells")
    flag("--workers", type=int, default=1, help="for study: cells at once")
    flag("--out", help="for quality: a folder that keeps its cells")
    asked = parser.parse_args()
    with TemporaryDirectory() as scratch:
        for part in asked.part:
            for block in blocks(part, asked, scratch):
                print(as_markdown([block]), end="\n\n", flush=True)


main()
