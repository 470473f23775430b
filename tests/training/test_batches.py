"""Windows are drawn into optimizer steps, and a step is split into forward passes."""

from itertools import chain

import pytest

from subbench.training.batches import draw_optimizer_steps, split_into_passes


def test_each_epoch_holds_every_window_once_in_an_order_of_its_own():
    steps = draw_optimizer_steps(window_count=10, batch_size=4, epochs=2, seed=0)
    first = list(chain(*steps[:3]))
    second = list(chain(*steps[3:]))
    assert [len(step) for step in steps] == [4, 4, 2, 4, 4, 2]
    assert sorted(first) == sorted(second) == list(range(10))
    assert first != second


@pytest.mark.parametrize(
    ("windows", "epochs", "steps"), [(10, 0.5, 5), (10, 0.01, 1), (50, 1.1, 55), (3, 1.5, 5), (0, 2, 0)]
)
def test_part_of_an_epoch_is_rounded_up_to_whole_steps(windows, epochs, steps):
    assert len(draw_optimizer_steps(windows, 1, epochs, seed=0)) == steps


def test_the_seed_decides_the_order():
    assert draw_optimizer_steps(20, 4, 1, 1) == draw_optimizer_steps(20, 4, 1, 1) != draw_optimizer_steps(20, 4, 1, 2)


@pytest.mark.parametrize(
    ("layout", "tokens", "expected"),
    [
        ("packed", 1000, [[1, 3, 4, 0]]),
        ("packed", 100, [[1, 3], [4, 0]]),
        ("padded", 100, [[1, 3], [4, 0]]),
        ("padded", 150, [[1, 3, 4], [0]]),
        ("packed", 1, [[1], [3], [4], [0]]),
        ("single", 1000, [[1], [3], [4], [0]]),
    ],
)
def test_a_step_is_split_into_passes_with_the_longest_windows_first(layout, tokens, expected):
    assert split_into_passes([0, 1, 3, 4], [10, 50, 99, 40, 20], tokens, layout) == expected


@pytest.mark.parametrize("layout", ["packed", "padded", "single"])
def test_no_windows_make_no_passes(layout):
    assert split_into_passes([], [5], 100, layout) == []
