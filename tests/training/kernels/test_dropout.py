"""Our dropout has the distribution of torch's own."""

import numpy as np
import pytest
import torch
from torch import nn

from subbench.training.speedups.dropout import FastDropout, apply_dropout, draw_dropped_places, use_fast_dropout

COUNT = 1_000_000


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.mark.parametrize("rate", [0.003, 0.01, 0.1, 0.5, 0.9])
def test_values_are_dropped_at_the_rate_and_the_rest_are_scaled(rate):
    output = apply_dropout(torch.ones(COUNT), rate)
    error = (rate * (1 - rate) / COUNT) ** 0.5
    assert (output == 0).double().mean().item() == pytest.approx(rate, abs=4 * error)
    assert output.unique().tolist() == pytest.approx([0, 1 / (1 - rate)], rel=1e-4)


def test_draws_are_independent_of_their_neighbours_and_of_the_last_call():
    first = apply_dropout(torch.ones(COUNT), 0.1).numpy()
    second = apply_dropout(torch.ones(COUNT), 0.1).numpy()
    pairs = [(first[:-lag], first[lag:]) for lag in (1, 2, 3, 4, 768)]
    pairs.append((first, second))
    assert max(abs(np.corrcoef(*pair)[0, 1]) for pair in pairs) < 4 / COUNT**0.5


def test_the_seed_of_torch_decides_the_mask():
    def mask(seed):
        torch.manual_seed(seed)
        return apply_dropout(torch.ones(1000), 0.5).tolist()

    assert mask(1) == mask(1) != mask(2)


def test_gradients_pass_through_the_same_mask():
    values = torch.ones(30, 7, requires_grad=True)
    output = apply_dropout(values.T, 0.3)
    output.sum().backward()
    assert torch.equal(values.grad.T, output)


def test_bf16_values_are_not_biased():
    values = (torch.rand(COUNT) + 1).bfloat16()
    output = apply_dropout(values, 0.1)
    kept = output != 0
    assert output.dtype == torch.bfloat16
    assert (output[kept].double() / values[kept].double()).mean().item() == pytest.approx(1 / 0.9, rel=3e-4)


@pytest.mark.parametrize(("rate", "expected"), [(0.0, 1.0), (1.0, 0.0)])
def test_the_extreme_rates_keep_all_or_nothing(rate, expected):
    assert apply_dropout(torch.ones(100), rate).unique().tolist() == [expected]


def test_replaced_modules_keep_their_rate_and_drop_only_in_training():
    model = nn.Sequential(nn.Sequential(nn.Dropout(0.25))).eval()
    use_fast_dropout(model)
    assert (type(model[0][0]), model[0][0].p) == (FastDropout, 0.25)
    assert model(torch.ones(100)).all()
    assert not model.train()(torch.ones(100)).all()


@pytest.mark.parametrize("count", [0, 100, 2**16, 2**17 + 5])
def test_every_place_can_be_dropped_and_no_other(count):
    assert draw_dropped_places(count, 1 - 1e-12).unique().tolist() == list(range(count))
