"""Runs a stock model faster on a CPU, and leaves it as it was."""

import ctypes
import os
import platform
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import torch
from torch import Tensor, nn

# oneDNN, and torch above it, keep kernels for the last 1,024 shapes, at nearly a megabyte each. A row's length
# hardly ever recurs, and attention needs under 200. Both read these at their first product.
os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "256")
os.environ.setdefault("LRU_CACHE_CAPACITY", "256")
_SECONDS_BETWEEN_RELEASES = 10
_released = 0.0


@contextmanager
def tuned(model: nn.Module, dtype: torch.dtype, tokens: int) -> Iterator[None]:
    """For passes of about `tokens` tokens, until the weights next change. Embeddings get sparse gradients."""
    with ExitStack() as undo:
        _release_memory()
        prepack = _has_kernels(dtype)
        for module in model.modules():
            if isinstance(module, nn.LayerNorm):
                # Autocast alone would convert the hidden states before and after every product.
                undo.enter_context(module.register_forward_hook(lambda _module, _inputs, output: output.to(dtype)))
            elif type(module) is nn.Embedding:
                # Each pass would make a gradient as large as the vocabulary.
                undo.callback(setattr, module, "sparse", module.sparse)
                module.sparse = True
            elif type(module) is nn.Linear and prepack:
                # oneDNN would lay the weight out anew for every product.
                vars(module)["forward"] = _prepacked(module, dtype, tokens)
                undo.callback(delattr, module, "forward")
        yield


def _release_memory() -> None:
    """Passes of ever new lengths leave glibc's heap full of holes, which it would keep: gigabytes of them.

    The next pass must fault those pages in again, which would slow a small model's every step.
    """
    global _released
    due = sys.platform == "linux" and time.monotonic() - _released > _SECONDS_BETWEEN_RELEASES
    if due and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
        _released = time.monotonic()


def _has_kernels(dtype: torch.dtype) -> bool:
    if not torch.backends.mkldnn.is_available() or platform.machine() not in ("x86_64", "AMD64"):
        return False
    if dtype == torch.float32:  # With only AVX2, torch's own product is the faster.
        return torch.backends.cpu.get_cpu_capability() == "AVX512"
    return bool(torch.ops.mkldnn._is_mkldnn_bf16_supported())


def _prepacked(layer: nn.Linear, dtype: torch.dtype, tokens: int) -> Callable[[Tensor], Tensor]:
    weight, pack = layer.weight.detach().to(dtype), torch.ops.mkldnn._reorder_linear_weight
    bias = None if layer.bias is None else layer.bias.detach().to(dtype)
    packed = pack(weight, tokens), bias, pack(weight.T, tokens) if torch.is_grad_enabled() else None

    def forward(values: Tensor) -> Tensor:
        rows = values.to(dtype).reshape(-1, layer.in_features)
        output: Tensor = _Linear.apply(rows, layer.weight, layer.bias, packed)  # type: ignore[no-untyped-call]
        return output.view(*values.shape[:-1], layer.out_features)

    return forward


class _Linear(torch.autograd.Function):
    """Computes with the `packed` weight, bias and transposed weight. The originals only receive the gradients."""

    @staticmethod
    def forward(context: Any, values: Tensor, _weight: Tensor, _bias: Tensor | None, packed: tuple[Any, ...]) -> Any:
        weight, bias, context.transposed = packed
        context.save_for_backward(values)
        return _product(values, weight, bias)

    @staticmethod
    def backward(context: Any, upstream: Tensor) -> tuple[Tensor | None, ...]:
        needed = context.needs_input_grad
        return (
            _product(upstream, context.transposed, None) if needed[0] else None,
            upstream.T @ context.saved_tensors[0] if needed[1] else None,
            upstream.sum(0) if needed[2] else None,
            None,
        )


def _product(values: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    output: Tensor = torch.ops.mkldnn._linear_pointwise(values.contiguous(), weight, bias, "none", [], "")
    return output
