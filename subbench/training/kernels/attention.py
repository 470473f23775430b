"""Attention that keeps the windows of a packed row apart. Tensors are [tokens, heads, head size].

`rate` is the dropout's. With a `reach`, a token sees only those that are less far away than that.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn
from transformers import AttentionInterface

from subbench.training.kernels.dropout import kept
from subbench.training.packing import Packing

ATTENTION = "subbench_packed"
Attend = Callable[[Tensor, Tensor, Tensor, Packing, float, float, int | None], Tensor]

# oneDNN compiles a kernel for each new shape, which takes as long as ten products, and softmax is slow on odd ends.
_LENGTH_STEP = 16


def attend_one_by_one(
    query: Tensor, key: Tensor, value: Tensor, packing: Packing, scale: float, rate: float, reach: int | None
) -> Tensor:
    """For CPUs, where SDPA has no kernel with dropout, and its kernel without is slower than this."""
    outputs = []
    for parts in zip(*(part.split(packing.lengths) for part in (query * scale, key, value)), strict=True):
        length = len(parts[0])
        spare = -length % _LENGTH_STEP
        q, k, v = (nn.functional.pad(part.transpose(0, 1), (0, 0, 0, spare)).contiguous() for part in parts)
        scores = q.bmm(k.mT)
        # Autograd needn't see the masking: softmax gives a weight of zero no gradient.
        unseen, lowest = scores.detach(), torch.finfo(scores.dtype).min
        unseen[..., length:] = lowest
        if reach is not None:
            unseen.masked_fill_(~_near(length + spare, reach, q.device), lowest)
        weights = scores.softmax(-1)
        outputs.append((weights * kept(weights, rate) if rate else weights).bmm(v)[:, :length].transpose(0, 1))
    return torch.cat(outputs) / (1 - rate) if 0 < rate < 1 else torch.cat(outputs)


def attend_together(
    query: Tensor, key: Tensor, value: Tensor, packing: Packing, scale: float, rate: float, reach: int | None
) -> Tensor:
    """For any GPU, where a kernel for each window would leave the device idle. Only this step is padded."""
    mask = packing.mask[:, None, None, :]
    if reach is not None:
        # Padding far from any real token must still attend to something, or its gradient is NaN.
        mask = (mask & _near(packing.width, reach, query.device)) | ~packing.mask[:, None, :, None]
    q, k, v = (packing.pad(part).transpose(1, 2) for part in (query, key, value))
    output = nn.functional.scaled_dot_product_attention(q, k, v, mask, dropout_p=rate, scale=scale)
    return packing.flatten(output.transpose(1, 2))


def attend_unpadded(
    query: Tensor, key: Tensor, value: Tensor, packing: Packing, scale: float, rate: float, reach: int | None
) -> Tensor:
    """For GPUs with FlashAttention, in half precision. It is the kernel behind `varlen_attn`, which has no dropout."""
    side, bounds, width = None if reach is None else reach - 1, packing.device_bounds, packing.width
    # Rotary positions leave queries and keys in fp32, and autocast doesn't know this kernel.
    tensors = (query.to(value.dtype), key.to(value.dtype), value, bounds, bounds)
    outputs: tuple[Tensor, ...] = torch.ops.aten._flash_attention_forward(
        *tensors, width, width, rate, False, False, scale=scale, window_size_left=side, window_size_right=side
    )
    return outputs[0]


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
    attend: Attend,
    scaling: float | None = None,
    dropout: float = 0.0,
    sliding_window: int | None = None,
    **_: Any,
) -> tuple[Tensor, None]:
    q, k, v = (part.squeeze(0).transpose(0, 1) for part in (query, key, value))
    return attend(q, k, v, packing, scaling or query.shape[-1] ** -0.5, dropout, sliding_window)[None], None


AttentionInterface.register(ATTENTION, _packed_attention)
