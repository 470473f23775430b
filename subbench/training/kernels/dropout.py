"""Dropout from raw random bits. On a CPU, torch's own takes a fifth of a training step."""

from math import ceil, log

import numpy as np
import torch
from torch import Tensor, nn


def draw_keep_mask(values: Tensor, rate: float) -> Tensor:
    """Return ones in the shape of `values`, of which each is zero with probability `rate`. torch's seed decides."""
    if rate >= 1:
        return torch.zeros_like(values)
    count = values.numel()
    seed = int(torch.randint(2**62, ()))
    generator = np.random.Generator(np.random.SFC64(seed))
    random_words = generator.bit_generator.random_raw(ceil(count / 8))
    random_bytes = random_words.view(np.uint8)[:count]
    threshold = int(rate * 256)
    keep = random_bytes >= threshold
    # One byte each falls short of the rate by under 1/256. A Poisson number of uniform hits makes that up exactly.
    hit_count = generator.poisson(count * log((1 - threshold / 256) / (1 - rate)))
    keep[generator.integers(count, size=hit_count)] = False
    return torch.from_numpy(keep.view(np.uint8)).view(values.shape).to(values.dtype)


def apply_dropout(values: Tensor, rate: float) -> Tensor:
    """Do what `torch.nn.functional.dropout` does."""
    if values.device.type != "cpu" or not 0 < rate < 1:
        return nn.functional.dropout(values, rate)
    # The scale stays out of the mask, where bf16 would round it and bias every activation.
    return (values * draw_keep_mask(values, rate)).mul_(1 / (1 - rate))


class FastDropout(nn.Dropout):
    def forward(self, input: Tensor) -> Tensor:
        return apply_dropout(input, self.p) if self.training else input


def use_fast_dropout(model: nn.Module) -> None:
    """Replace each of the model's stock dropout modules."""
    for module in list(model.modules()):
        for name, child in module.named_children():
            if type(child) is nn.Dropout:
                setattr(module, name, FastDropout(child.p).train(child.training))
