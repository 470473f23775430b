"""Dropout from raw random bits. On a CPU, torch's own takes a fifth of a training step."""

from math import log

import numpy as np
import torch
from torch import Tensor, nn


def kept(values: Tensor, rate: float) -> Tensor:
    """Ones in the shape of `values`, each of which is zero with probability `rate`. torch's seed decides them."""
    if rate >= 1:
        return torch.zeros_like(values)
    count, coarse = values.numel(), int(rate * 256)
    generator = np.random.Generator(np.random.SFC64(int(torch.randint(2**62, ()))))
    keep = generator.bit_generator.random_raw(-(-count // 8)).view(np.uint8)[:count] >= coarse
    # One byte each falls short of the rate by under 1/256. A Poisson number of uniform hits makes that up exactly.
    hits = generator.poisson(count * log((1 - coarse / 256) / (1 - rate)))
    keep[generator.integers(count, size=hits)] = False
    return torch.from_numpy(keep.view(np.uint8)).view(values.shape).to(values.dtype)


def dropout(values: Tensor, rate: float) -> Tensor:
    """As `torch.nn.functional.dropout`."""
    if values.device.type != "cpu" or not 0 < rate < 1:
        return nn.functional.dropout(values, rate)
    # The scale stays out of the mask, where bf16 would round it and bias every activation.
    return (values * kept(values, rate)).mul_(1 / (1 - rate))


class Dropout(nn.Dropout):
    def forward(self, input: Tensor) -> Tensor:
        return dropout(input, self.p) if self.training else input


def use_fast_dropout(model: nn.Module) -> None:
    for module in list(model.modules()):
        for name, child in module.named_children():
            if type(child) is nn.Dropout:
                setattr(module, name, Dropout(child.p).train(child.training))
