"""Attention that keeps the windows of a packed row apart. The version for a CPU is in `cpu_attention.py`.

Queries, keys, values and results have the shape [tokens, heads, head size]. With a `reach`, a token sees only those
that are less far away than that.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn
from transformers import AttentionInterface

from subbench.training.packing import Packing, mask_within_reach

PACKED_ATTENTION = "subbench_packed"
"""The name by which transformers knows this attention."""
Attend = Callable[[Tensor, Tensor, Tensor, Packing, float, float, int | None], Tensor]


def attend_together(
    query: Tensor, key: Tensor, value: Tensor, packing: Packing, scale: float, dropout_rate: float, reach: int | None
) -> Tensor:
    """Attend on any GPU, where a kernel for each window would leave the device idle. Only this step is padded."""
    mask = packing.mask[:, None, None, :]
    if reach is not None:
        # Padding far from any real token must still attend to something, or its gradient is NaN.
        query_is_padding = ~packing.mask[:, None, :, None]
        mask = (mask & mask_within_reach(packing.width, reach, query.device)) | query_is_padding
    query, key, value = (packing.pad(tensor).transpose(1, 2) for tensor in (query, key, value))
    output = nn.functional.scaled_dot_product_attention(query, key, value, mask, dropout_p=dropout_rate, scale=scale)
    return packing.flatten(output.transpose(1, 2))


def attend_unpadded(
    query: Tensor, key: Tensor, value: Tensor, packing: Packing, scale: float, dropout_rate: float, reach: int | None
) -> Tensor:
    """Attend on a GPU with FlashAttention, in half precision.

    It calls the kernel behind torch's `varlen_attn`, because that function offers no dropout.
    """
    tokens_on_each_side = None if reach is None else reach - 1
    outputs: tuple[Tensor, ...] = torch.ops.aten._flash_attention_forward(
        # Rotary positions leave queries and keys in fp32, and autocast doesn't know this kernel.
        query.to(value.dtype),
        key.to(value.dtype),
        value,
        cum_seq_q=packing.device_bounds,
        cum_seq_k=packing.device_bounds,
        max_q=packing.width,
        max_k=packing.width,
        dropout_p=dropout_rate,
        is_causal=False,
        return_debug_mask=False,
        scale=scale,
        window_size_left=tokens_on_each_side,
        window_size_right=tokens_on_each_side,
    )
    return outputs[0]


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
    """transformers calls this in every layer, with tensors of the shape [1, heads, tokens, head size]."""
    scale = scaling or query.shape[-1] ** -0.5
    query, key, value = (tensor.squeeze(0).transpose(0, 1) for tensor in (query, key, value))
    output = attend(query, key, value, packing, scale, dropout, sliding_window)
    return output[None], None


AttentionInterface.register(PACKED_ATTENTION, _packed_attention)
