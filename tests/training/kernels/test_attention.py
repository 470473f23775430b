"""The attention for CPUs and the one for any GPU agree."""

import pytest
import torch

from subbench.training import Packing
from subbench.training.speedups.attention import attend_together
from subbench.training.speedups.cpu_attention import attend_one_by_one

CPU = torch.device("cpu")
LENGTHS = [5, 1, 23, 9]
ROUTES = [attend_one_by_one, attend_together]


def draw_inputs():
    """Return a query, a key, a value and the gradient of the output."""
    return torch.randn(4, sum(LENGTHS), 2, 8, generator=torch.Generator().manual_seed(0), dtype=torch.float32)


def attend_and_differentiate(attend, tensors, device, reach):
    *inputs, upstream = tensors.to(device)
    inputs = [part.requires_grad_() for part in inputs]
    arguments = (*inputs, Packing(LENGTHS, device), 0.3, 0.0, reach)
    output = attend(*arguments)
    with torch.no_grad():
        predicted = attend(*arguments)
    return [tensor.cpu() for tensor in (output, predicted, *torch.autograd.grad(output, inputs, upstream))]


@pytest.mark.parametrize("reach", [None, 1, 4])
def test_both_attention_routes_give_the_same_values_and_gradients(reach, device):
    ours = attend_and_differentiate(attend_one_by_one, draw_inputs(), CPU, reach)
    torch.testing.assert_close(ours, attend_and_differentiate(attend_together, draw_inputs(), device, reach))


@pytest.mark.parametrize("shift", [-150, -55, 55, 150])
def test_scores_whose_powers_overflow_or_vanish_give_the_same_attention(shift):
    tensors = draw_inputs()
    tensors[0, ..., 0] = shift / 0.3  # With the next line, this moves every score by `shift`.
    tensors[1, ..., 0] = 1
    ours = attend_and_differentiate(attend_one_by_one, tensors, CPU, None)
    torch.testing.assert_close(
        ours, attend_and_differentiate(attend_together, tensors, CPU, None), rtol=1e-3, atol=2e-3
    )


def test_the_gradients_with_dropout_are_those_of_the_weights_that_were_kept():
    def attend(*inputs):
        torch.manual_seed(0)
        return attend_one_by_one(*inputs, Packing([5, 3], CPU), 0.3, 0.4, None)

    inputs = [part[:8, :, :3].double().requires_grad_() for part in draw_inputs()[:3]]
    assert torch.autograd.gradcheck(attend, inputs)


@pytest.mark.parametrize("attend", ROUTES)
def test_attention_drops_weights_at_its_rate_and_scales_the_rest(attend, device):
    if attend is attend_one_by_one:
        device = CPU
    torch.manual_seed(0)
    # With equal scores and one-hot values, the output is the weights themselves.
    zeros = torch.zeros(256, 1, 128)
    values = torch.eye(128).repeat(2, 1)[:, None]
    inputs = (part.to(device) for part in (zeros, zeros, values))
    weights = attend(*inputs, Packing([128, 128], device), 1.0, 0.25, None)
    assert (weights == 0).float().mean().item() == pytest.approx(0.25, abs=0.01)
    assert weights[weights > 0].unique().tolist() == pytest.approx([1 / 128 / 0.75])
