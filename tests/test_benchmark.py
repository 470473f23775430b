"""The benchmark compares like with like."""

from dataclasses import replace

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
