"""Windows laid end to end in one row, and attention that keeps them apart."""

from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from transformers import AttentionInterface

from subbench.training.dropout import dropout as drop

ATTENTION = "subbench_packed"


class Packing:
    """Where each window lies in a flat row of tokens."""

    def __init__(self, lengths: Sequence[int], device: torch.device) -> None:
        self.lengths = list(lengths)
        self.bounds = [0, *accumulate(lengths)]
        self.width = max(lengths)
        self.device = device
        self._real = np.arange(self.width) < np.array(lengths)[:, None]

    @cached_property
    def mask(self) -> Tensor:
        """[windows, width]: true for the real tokens of a padded batch."""
        return torch.from_numpy(self._real).to(self.device)

    @cached_property
    def positions(self) -> Tensor:
        """[tokens]: each token's position in its own window."""
        return self._slots % self.width

    @cached_property
    def _slots(self) -> Tensor:
        return torch.from_numpy(np.flatnonzero(self._real)).to(self.device)

    def pad(self, flat: Tensor, fill: float = 0) -> Tensor:
        """From [tokens, ...] to [windows, width, ...]."""
        padded = flat.new_full((self._real.size, *flat.shape[1:]), fill).index_copy(0, self._slots, flat)
        return padded.view(*self._real.shape, *flat.shape[1:])

    def flatten(self, padded: Tensor) -> Tensor:
        """From [windows, width, ...] to [tokens, ...]."""
        return padded.flatten(0, 1).index_select(0, self._slots)


def attend_one_by_one(
    query: Tensor, key: Tensor, value: Tensor, packing: Packing, scale: float, rate: float, reach: int | None
) -> Tensor:
    """For CPUs, where SDPA has no fused kernel with dropout. Tensors are [tokens, heads, head size]."""
    outputs = []
    for q, k, v in zip(*(part.split(packing.lengths) for part in (query * scale, key, value)), strict=True):
        scores = q.transpose(0, 1) @ k.permute(1, 2, 0)
        if reach is not None:
            scores = scores.masked_fill(~_near(len(q), reach, q.device), -torch.inf)
        weights = scores.softmax(-1)
        outputs.append(((drop(weights, rate) if rate else weights) @ v.transpose(0, 1)).transpose(0, 1))
    return torch.cat(outputs)


def attend_together(
    query: Tensor, key: Tensor, value: Tensor, packing: Packing, scale: float, rate: float, reach: int | None
) -> Tensor:
    """For GPUs, where a kernel for each window would leave the device idle. Only this step is padded."""
    mask = packing.mask[:, None, None, :]
    if reach is not None:
        # Padding far from any real token must still attend to something, or its gradient is NaN.
        mask = (mask & _near(packing.width, reach, query.device)) | ~packing.mask[:, None, :, None]
    q, k, v = (packing.pad(part).transpose(1, 2) for part in (query, key, value))
    output = nn.functional.scaled_dot_product_attention(q, k, v, mask, dropout_p=rate, scale=scale)
    return packing.flatten(output.transpose(1, 2))


def _near(length: int, reach: int, device: torch.device) -> Tensor:
    positions = torch.arange(length, device=device)
    return (positions[:, None] - positions).abs() < reach


def _packed_attention(
    module: nn.Module,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: None,
    *,
    packing: Packing,
    scaling: float | None = None,
    dropout: float = 0.0,
    sliding_window: int | None = None,
    **_: Any,
) -> tuple[Tensor, None]:
    attend = attend_one_by_one if query.device.type == "cpu" else attend_together
    q, k, v = (part.squeeze(0).transpose(0, 1) for part in (query, key, value))
    return attend(q, k, v, packing, scaling or query.shape[-1] ** -0.5, dropout, sliding_window)[None], None


AttentionInterface.register(ATTENTION, _packed_attention)
