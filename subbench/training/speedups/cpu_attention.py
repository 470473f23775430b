"""Attention on a CPU, one window at a time, so that a window's weights stay in the processor's cache.

torch's fused kernel has no dropout on a CPU, and without dropout it takes twice as long as this. The arguments are
those that `attention.py` describes.
"""

from collections.abc import Iterator
from functools import lru_cache
from math import e, log2
from typing import Any

import numpy as np
import torch
from torch import Tensor

from subbench.training.packing import Packing, mask_within_reach
from subbench.training.speedups.dropout import draw_dropped_places, zero_places

# oneDNN compiles a kernel for each new shape, which takes as long as ten products, and loops are slow on odd ends.
_LENGTH_MULTIPLE = 16
# fp32 and bf16 both hold powers of two from -126 to 127. These limits leave room for the products that follow.
_SMALLEST_SAFE_SUM = 2.0**-100
_LARGEST_SAFE_SUM = 2.0**100


def attend_one_by_one(
    query: Tensor, key: Tensor, value: Tensor, packing: Packing, scale: float, dropout_rate: float, reach: int | None
) -> Tensor:
    blocks = _plan_blocks(tuple(packing.lengths), heads=query.shape[1])
    # The factor turns softmax's powers of e into powers of two, which are faster. Rotary positions leave queries and
    # keys in fp32.
    query = (query * (scale * log2(e))).to(value.dtype)
    key = key.to(value.dtype)
    if not torch.is_grad_enabled() and not dropout_rate:
        return _attend_without_gradients(query, key, value, blocks, reach)
    output: Tensor = _Attention.apply(query, key, value, blocks, dropout_rate, reach)  # type: ignore[no-untyped-call]
    return output / (1 - dropout_rate) if 0 < dropout_rate < 1 else output


class _Blocks:
    """Rearranges a packed row so that each window is one contiguous block of [heads, padded length, head size]."""

    def __init__(self, lengths: tuple[int, ...], heads: int) -> None:
        self.lengths = lengths
        self._heads = heads
        self._block_sizes: list[int] = []
        rows_by_window = []
        for length in lengths:
            padded_length = length + -length % _LENGTH_MULTIPLE
            first_row = sum(self._block_sizes)
            rows_by_window.append(first_row + np.arange(length)[:, None] + padded_length * np.arange(heads))
            self._block_sizes.append(heads * padded_length)
        # A row is what one head has for one token.
        block_rows = np.concatenate(rows_by_window).ravel()
        packed_rows = np.full(sum(self._block_sizes), -1)
        packed_rows[block_rows] = np.arange(len(block_rows))
        self._block_rows = torch.from_numpy(block_rows)
        self._packed_rows = torch.from_numpy(packed_rows.clip(min=0))
        self._padding_rows = torch.from_numpy(np.flatnonzero(packed_rows < 0))

    def from_packed(self, packed: Tensor) -> Tensor:
        """Convert [tokens, heads, head size] to all the blocks, end to end and padded with zeros."""
        return packed.flatten(0, 1).index_select(0, self._packed_rows).index_fill_(0, self._padding_rows, 0)

    def to_packed(self, blocks: Tensor) -> Tensor:
        """Undo `from_packed`."""
        return blocks.index_select(0, self._block_rows).view(-1, self._heads, blocks.shape[-1])

    def split(self, *tensors: Tensor) -> Iterator[list[Tensor]]:
        """Yield for each window a view of its block in each of the tensors."""
        for blocks in zip(*(tensor.split(self._block_sizes) for tensor in tensors), strict=True):
            yield [block.view(self._heads, -1, block.shape[-1]) for block in blocks]


@lru_cache(maxsize=1)  # All the layers of a pass ask for the same.
def _plan_blocks(lengths: tuple[int, ...], heads: int) -> _Blocks:
    return _Blocks(lengths, heads)


def _attend_without_gradients(query: Tensor, key: Tensor, value: Tensor, blocks: _Blocks, reach: int | None) -> Tensor:
    """Nothing needs the weights here, so softmax's division is left to the output, which is far smaller."""
    queries, keys, values = map(blocks.from_packed, (query, key, value))
    outputs = torch.empty_like(values)
    windows = blocks.split(queries, keys, values, outputs)
    for length, (query, key, value, output) in zip(blocks.lengths, windows, strict=True):
        powers, sums = _exponentiate_scores(query, key, length, reach)
        torch.bmm(powers, value, out=output).div_(sums)
    return blocks.to_packed(outputs)


class _Attention(torch.autograd.Function):
    """The caller scales the query beforehand, and makes up for the dropped weights afterwards."""

    @staticmethod
    def forward(
        context: Any, query: Tensor, key: Tensor, value: Tensor, blocks: _Blocks, dropout_rate: float, reach: int | None
    ) -> Tensor:
        queries, keys, values = map(blocks.from_packed, (query, key, value))
        outputs = torch.empty_like(values)
        saved = [queries, keys, values]
        windows = blocks.split(queries, keys, values, outputs)
        for length, (query, key, value, output) in zip(blocks.lengths, windows, strict=True):
            powers, sums = _exponentiate_scores(query, key, length, reach)
            weights = powers.div_(sums)
            dropped_places = draw_dropped_places(weights.numel(), dropout_rate)
            torch.bmm(zero_places(weights.clone(), dropped_places), value, out=output)
            saved += [weights, dropped_places]
        context.blocks = blocks
        context.save_for_backward(*saved)
        return blocks.to_packed(outputs)

    @staticmethod
    def backward(context: Any, packed_gradient: Tensor) -> tuple[Tensor | None, ...]:
        blocks: _Blocks = context.blocks
        queries, keys, values, *saved_by_windows = context.saved_tensors
        gradients = [torch.empty_like(tensor) for tensor in (queries, keys, values)]
        windows = blocks.split(queries, keys, values, blocks.from_packed(packed_gradient), *gradients)
        for number, window in enumerate(windows):
            query, key, value, output_gradient, query_gradient, key_gradient, value_gradient = window
            weights, dropped_places = saved_by_windows[2 * number : 2 * number + 2]
            kept_weights = zero_places(weights.clone(), dropped_places)  # This takes less memory than saving them.
            torch.bmm(kept_weights.mT, output_gradient, out=value_gradient)
            weight_gradient = zero_places(output_gradient.bmm(value.mT), dropped_places)
            score_gradient = torch._softmax_backward_data(weight_gradient, weights, -1, weights.dtype)
            torch.bmm(score_gradient, key, out=query_gradient)
            torch.bmm(score_gradient.mT, query, out=key_gradient)
        query_gradient, key_gradient, value_gradient = map(blocks.to_packed, gradients)
        slope = 1 / log2(e)  # A power of two grows this much more slowly than a power of e.
        return query_gradient.mul_(slope), key_gradient.mul_(slope), value_gradient, None, None, None


def _exponentiate_scores(query: Tensor, key: Tensor, length: int, reach: int | None) -> tuple[Tensor, Tensor]:
    """Return the numerators and the denominators of one window's softmax.

    torch's softmax spends half its time on taking each row's largest score away, lest a power overflow or vanish. That
    is hardly ever needed, so it is done only if the sums show that it was.
    """
    powers = _compute_scores(query, key, length, reach).exp2_()
    sums = powers.sum(-1, keepdim=True)
    smallest_sum, largest_sum = sums.aminmax()
    if smallest_sum.item() > _SMALLEST_SAFE_SUM and largest_sum.item() < _LARGEST_SAFE_SUM:
        return powers, sums
    scores = _compute_scores(query, key, length, reach)
    powers = scores.sub_(scores.amax(-1, keepdim=True)).exp2_()
    return powers, powers.sum(-1, keepdim=True)


def _compute_scores(query: Tensor, key: Tensor, length: int, reach: int | None) -> Tensor:
    scores = query.bmm(key.mT)
    lowest_score = torch.finfo(scores.dtype).min
    scores[..., length:] = lowest_score
    if reach is not None:
        scores.masked_fill_(~mask_within_reach(scores.shape[-1], reach, scores.device), lowest_score)
    return scores
