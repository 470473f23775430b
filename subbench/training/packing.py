"""Lays windows end to end in one row of tokens, and converts between that and a padded batch."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from subbench.training.windows import Window


def upload(values: NDArray[Any], device: torch.device) -> Tensor:
    """Return the array as a tensor on `device`, without making the host wait for the work that a GPU has queued."""
    tensor = torch.from_numpy(values)
    if device.type == "cuda":
        return tensor.pin_memory().to(device, non_blocking=True)
    return tensor.to(device)


def mask_within_reach(length: int, reach: int, device: torch.device) -> Tensor:
    """Return [length, length]: true where two positions are less than `reach` apart."""
    positions = torch.arange(length, device=device)
    return (positions[:, None] - positions).abs() < reach


class Packing:
    """Says where each window lies in a flat row of tokens."""

    def __init__(self, lengths: Sequence[int], device: torch.device) -> None:
        self.lengths = list(lengths)
        self.bounds = [0, *accumulate(lengths)]
        """Window `i` is the tokens from `bounds[i]` up to `bounds[i + 1]`."""
        self.width = max(lengths)
        self.device = device
        is_real_token = np.arange(self.width) < np.array(lengths)[:, None]
        _, positions = is_real_token.nonzero()
        self.mask = upload(is_real_token, device)
        """[windows, width]: true for the real tokens of a padded batch."""
        self.positions = upload(positions.copy(), device)
        """[tokens]: each token's position in its own window."""
        self.device_bounds = upload(np.array(self.bounds, np.int32), device)
        self._places_when_padded = upload(np.flatnonzero(is_real_token), device)

    def pad(self, flat: Tensor, fill: float = 0) -> Tensor:
        """Convert a tensor from [tokens, ...] to [windows, width, ...]."""
        token_shape = flat.shape[1:]
        padding = flat.new_full((self.mask.numel(), *token_shape), fill)
        padded = padding.index_copy(0, self._places_when_padded, flat)
        return padded.view(*self.mask.shape, *token_shape)

    def flatten(self, padded: Tensor) -> Tensor:
        """Convert a tensor from [windows, width, ...] to [tokens, ...]."""
        return padded.flatten(0, 1).index_select(0, self._places_when_padded)


@dataclass(frozen=True)
class Row:
    """The windows of one forward pass, on the device. The tensors have the shape [tokens]."""

    windows: Sequence[Window]
    packing: Packing
    ids: Tensor
    types: Tensor

    @classmethod
    def of(cls, windows: Sequence[Window], device: torch.device) -> Self:
        """Pack the windows, and put their tokens on `device`."""
        packing = Packing([len(window) for window in windows], device)
        ids = np.concatenate([window.ids for window in windows], dtype=np.int64)
        types = np.concatenate([window.types for window in windows], dtype=np.int64)
        return cls(windows, packing, upload(ids, device), upload(types, device))
