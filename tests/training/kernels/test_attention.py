"""The attention for CPUs and the one for any GPU agree."""

import pytest
import torch

from subbench.training import Packing
from subbench.training.kernels.attention import attend_one_by_one, attend_together

LENGTHS = [5, 1, 23, 9]
ROUTES = [attend_one_by_one, attend_together]


@pytest.mark.parametrize("reach", [None, 1, 4])
def test_both_attention_routes_give_the_same_values_and_gradients(reach, device):
    generator = torch.Generator().manual_seed(0)
    *inputs, upstream = torch.randn(4, sum(LENGTHS), 2, 8, generator=generator).to(device)
    inputs = [part.requires_grad_() for part in inputs]
    results = []
    for attend in ROUTES:
        output = attend(*inputs, Packing(LENGTHS, device), 0.3, 0.0, reach)
        results.append([output, *torch.autograd.grad(output, inputs, upstream)])
    torch.testing.assert_close(*results)


@pytest.mark.parametrize("attend", ROUTES)
def test_attention_drops_weights_at_its_rate_and_scales_the_rest(attend, device):
    torch.manual_seed(0)
    # With equal scores and one-hot values, the output is the weights themselves.
    zeros = torch.zeros(256, 1, 128)
    values = torch.eye(128).repeat(2, 1)[:, None]
    inputs = (part.to(device) for part in (zeros, zeros, values))
    weights = attend(*inputs, Packing([128, 128], device), 1.0, 0.25, None)
    assert (weights == 0).float().mean().item() == pytest.approx(0.25, abs=0.01)
    assert weights[weights > 0].unique().tolist() == pytest.approx([1 / 128 / 0.75])
