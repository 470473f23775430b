"""The CPU's prepacked layers give the stock layers' results."""

import platform

import pytest
import torch
from torch import nn

from subbench.training.speedups import cpu


@pytest.mark.skipif(platform.machine() not in ("x86_64", "AMD64"), reason="Weights are laid out only on x86.")
@pytest.mark.parametrize(("capability", "laid_out"), [("AVX512", True), ("AVX2", False)])
@pytest.mark.parametrize("bias", [True, False])
def test_fp32_weights_are_laid_out_only_with_avx512_and_give_the_stock_values(monkeypatch, capability, laid_out, bias):
    monkeypatch.setattr(torch.backends.cpu, "get_cpu_capability", lambda: capability)
    torch.manual_seed(0)
    layer = nn.Linear(24, 40, bias=bias)
    values = torch.randn(2, 7, 24, requires_grad=True)

    def output_and_gradients():
        output = layer(values)
        return output, *torch.autograd.grad(output.square().sum(), [values, *layer.parameters()])

    stock = output_and_gradients()
    with cpu.speed_up(layer, torch.float32, tokens_per_pass=64):
        assert ("forward" in vars(layer)) == laid_out
        torch.testing.assert_close(output_and_gradients(), stock)
    assert "forward" not in vars(layer)
