"""The axis `random` splits by chance."""

import pytest
from fakes import examples

from subbench.builtin.axes.random import RandomAxis


def test_the_random_axis_is_even_and_follows_its_seed_and_not_the_order():
    many = examples("e", 2000, 0)
    labels = RandomAxis().assign(many)
    assert labels.count("a") == pytest.approx(1000, abs=70)
    assert RandomAxis().assign(many[::-1]) == labels[::-1]
    assert RandomAxis(seed=1).assign(many) != labels
