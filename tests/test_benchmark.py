"""The benchmark compares like with like."""

import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from fakes import examples

from benchmarks.speed.setups import build_setup

TINY = "google/bert_uncased_L-2_H-128_A-2"


def test_the_floor_counts_the_products_of_real_tokens():
    floor = build_setup("floor", TINY).load()
    (example,) = examples("one", 1, 0)
    (window,) = floor.windower.cut([example])
    weights = 2 * (4 * 128 * 128 + 2 * 128 * 512)
    assert floor.count_operations([example]) == 2 * weights * len(window) + 2 * 2 * 2 * 128 * len(window) ** 2


@pytest.mark.parametrize("setup", ["paper", "tuned"])
def test_a_stock_set_up_learns_and_answers_in_the_order_of_the_test(setup):
    # The contexts differ in length, so sorting by length changes their order.
    test = [
        replace(example, context=example.context + " seven" * (number * 7 % 5))
        for number, example in enumerate(examples("test", 9, 0))
    ]
    runner = build_setup(setup, TINY, epochs=6, batch_size=8, learning_rate=1e-3, max_length=32, stride=4).load()
    assert runner.run(examples("test", 32, 0), test, 1) == [example.answer for example in test]


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux hands a process's peak on to those that it starts.")
def test_the_peak_memory_is_not_that_of_the_process_that_started_the_measurement():
    ballast = b"x" * 500_000_000
    code = "from benchmarks.speed.measurements import _peak_gigabytes; print(_peak_gigabytes())"
    peak = float(subprocess.check_output([sys.executable, "-c", code], cwd=Path(__file__).parents[1]))
    assert 0.01 < peak < len(ballast) / 2e9


@pytest.mark.integration
def test_a_set_up_that_fails_costs_only_its_own_row(data):
    flags = f"--part steps --model {TINY} --dataset squad --windows 12 --rounds 2 --setup tuned:no_such=1 subbench"
    command = [sys.executable, "-m", "benchmarks.speed", *flags.split()]
    process = subprocess.run(command, cwd=Path(__file__).parents[1], capture_output=True, text=True)
    rows = [line.split("|")[1].strip() for line in process.stdout.splitlines() if line.startswith("|")]
    assert rows[2:] == ["subbench", "floor"]
    assert process.returncode == 1
    assert "no_such" in process.stderr
