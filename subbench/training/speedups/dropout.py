"""Dropout that draws only the places to drop. On a CPU, torch's own takes a fifth of a training step."""

from math import ceil, log
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

_BLOCK_SIZE = 2**16  # A place in a block takes a quarter of a random word.


def draw_dropped_places(count: int, rate: float) -> Tensor:
    """Return places below `count`, some of them twice. torch's seed decides which.

    Each place is among them with probability `rate`, whatever the others do: a Poisson number of uniform hits gives
    every place an independent Poisson number of its own.
    """
    if rate >= 1:
        return torch.arange(count)
    seed = int(torch.randint(2**62, ()))
    generator = np.random.Generator(np.random.SFC64(seed))
    hits_per_place = -log(1 - rate)
    # Hits come block by block, so that each thread writes to the part of a tensor that its own cache holds.
    block_count, remainder = divmod(count, _BLOCK_SIZE)
    hits_by_block = generator.poisson(_BLOCK_SIZE * hits_per_place, block_count)
    places = np.repeat(_BLOCK_SIZE * np.arange(block_count), hits_by_block)
    places += generator.bit_generator.random_raw(ceil(len(places) / 4)).view(np.uint16)[: len(places)]
    last_places = count - 1 - generator.integers(remainder, size=generator.poisson(remainder * hits_per_place))
    return torch.from_numpy(np.concatenate([places, last_places]))


def zero_places(values: Tensor, places: Tensor) -> Tensor:
    """Set `places` of a contiguous tensor to zero, in place, and return the tensor."""
    values.view(-1).index_fill_(0, places, 0)
    return values


def apply_dropout(values: Tensor, rate: float) -> Tensor:
    """Do what `torch.nn.functional.dropout` does."""
    if values.device.type != "cpu" or not 0 < rate < 1:
        return nn.functional.dropout(values, rate)
    output: Tensor = _Dropout.apply(values, rate)  # type: ignore[no-untyped-call]
    return output


class _Dropout(torch.autograd.Function):
    """Autograd's own way back through `zero_places` would copy the gradient three times."""

    @staticmethod
    def forward(context: Any, values: Tensor, rate: float) -> Tensor:
        places = draw_dropped_places(values.numel(), rate)
        context.scale = 1 / (1 - rate)
        context.save_for_backward(places)
        return zero_places(values.contiguous() * context.scale, places)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None]:
        (places,) = context.saved_tensors
        return zero_places(gradient.contiguous() * context.scale, places), None


class FastDropout(nn.Dropout):
    def forward(self, input: Tensor) -> Tensor:
        return apply_dropout(input, self.p) if self.training else input


def use_fast_dropout(model: nn.Module) -> None:
    """Replace each of the model's stock dropout modules."""
    for module in list(model.modules()):
        for name, child in module.named_children():
            if type(child) is nn.Dropout:
                setattr(module, name, FastDropout(child.p).train(child.training))
