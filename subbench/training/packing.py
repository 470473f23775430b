"""Windows laid end to end in one row."""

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
    """A tensor on `device`. An ordinary copy would make the host wait for all the work that a GPU has queued."""
    tensor = torch.from_numpy(values)
    return tensor.pin_memory().to(device, non_blocking=True) if device.type == "cuda" else tensor.to(device)


class Packing:
    """Where each window lies in a flat row of tokens."""

    def __init__(self, lengths: Sequence[int], device: torch.device) -> None:
        self.lengths = list(lengths)
        self.bounds = [0, *accumulate(lengths)]
        self.width = max(lengths)
        self.device = device
        real = np.arange(self.width) < np.array(lengths)[:, None]
        self.mask = upload(real, device)
        """[windows, width]: true for the real tokens of a padded batch."""
        self.positions = upload(real.nonzero()[1].copy(), device)
        """[tokens]: each token's position in its own window."""
        self.device_bounds = upload(np.array(self.bounds, np.int32), device)
        self._slots = upload(np.flatnonzero(real), device)

    def pad(self, flat: Tensor, fill: float = 0) -> Tensor:
        """From [tokens, ...] to [windows, width, ...]."""
        padded = flat.new_full((self.mask.numel(), *flat.shape[1:]), fill).index_copy(0, self._slots, flat)
        return padded.view(*self.mask.shape, *flat.shape[1:])

    def flatten(self, padded: Tensor) -> Tensor:
        """From [windows, width, ...] to [tokens, ...]."""
        return padded.flatten(0, 1).index_select(0, self._slots)


@dataclass(frozen=True)
class Row:
    """The windows of one forward pass, on the device. Tensors are [tokens]."""

    windows: Sequence[Window]
    packing: Packing
    ids: Tensor
    types: Tensor

    @classmethod
    def of(cls, windows: Sequence[Window], device: torch.device) -> Self:
        packing = Packing([len(window) for window in windows], device)
        ids = np.concatenate([window.ids for window in windows], dtype=np.int64)
        types = np.concatenate([window.types for window in windows], dtype=np.int64)
        return cls(windows, packing, upload(ids, device), upload(types, device))
