"""Times subbench beside stock Hugging Face set-ups, in turn, on the same examples and threads."""

import argparse
import sys

from benchmarks.speed.measuring_process import MeasurementFailed
from benchmarks.speed.parts import PARTS
from subbench.reporting.formats.markup import as_markdown


def parse_flags() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "scripts/benchmark", description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    add = parser.add_argument
    add("--part", nargs="+", choices=tuple(PARTS), default=tuple(PARTS), help="what to measure")
    add("--model", nargs="+", default=["bert", "minilm"], help="these two, a hub id or a folder")
    add("--dataset", nargs="+", default=["squad", "newsqa"], help="names, or files that a test is held out of")
    add("--setup", nargs="+", default=["paper", "tuned", "subbench"], help="tuned:train_batch=2 tries other settings")
    add("--rounds", type=int, default=3, help="measurements of each set-up, or seeds for quality")
    add("--precision", default="auto", choices=("auto", "fp32", "bf16"), help="for steps, profile and study")
    add("--windows", type=int, default=48, help="for steps and profile")
    add("--size", type=int, default=720, help="for study: training examples in a cell")
    add("--eval-size", type=int, default=480, help="for study: test examples")
    add("--seeds", type=int, default=1, help="for study: each adds two cells")
    add("--workers", type=int, default=1, help="for study: cells at once")
    add("--out", help="for quality: a folder that keeps its cells")
    return parser.parse_args()


def main() -> None:
    flags = parse_flags()
    for part in flags.part:
        for block in PARTS[part](flags):
            print(as_markdown([block]), end="\n\n", flush=True)


try:
    main()
except MeasurementFailed as failure:
    sys.exit(str(failure))
