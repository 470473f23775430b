"""Dropout from raw random bits. On a CPU, torch's own takes a fifth of a training step."""

import numpy as np
import torch
from torch import Tensor, nn

_LEVELS = 2**16


def dropout(values: Tensor, rate: float) -> Tensor:
    """As `torch.nn.functional.dropout`, with the rate rounded to 1/65,536. torch's seed decides it."""
    dropped = round(rate * _LEVELS)
    if values.device.type != "cpu" or not 0 < dropped < _LEVELS:
        return nn.functional.dropout(values, rate)
    count = values.numel()
    bits = np.random.SFC64(int(torch.randint(2**62, ()))).random_raw(-(-count // 4))
    keep = (bits.view(np.uint16)[:count] >= dropped).view(np.uint8)
    # The scale stays out of the mask, where bf16 would round it and bias every activation.
    return values * torch.from_numpy(keep).view(values.shape).to(values.dtype) * (_LEVELS / (_LEVELS - dropped))


class Dropout(nn.Dropout):
    def forward(self, input: Tensor) -> Tensor:
        return dropout(input, self.p) if self.training else input


def use_fast_dropout(model: nn.Module) -> None:
    for module in list(model.modules()):
        for name, child in module.named_children():
            if type(child) is nn.Dropout:
                setattr(module, name, Dropout(child.p).train(child.training))
