"""Runs a stock model faster on a CPU, and leaves it as it was."""

import os
import platform
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from subbench.training.speedups.heap import reuse_freed_memory

# oneDNN, and torch above it, keep kernels for the last 1,024 shapes, at nearly a megabyte each, and those pin holes in
# the heap. A row's length hardly ever recurs, so these keep about what one pass needs. Both are read at the first
# product.
os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "64")
os.environ.setdefault("LRU_CACHE_CAPACITY", "16")


@contextmanager
def speed_up(model: nn.Module, dtype: torch.dtype, tokens_per_pass: int) -> Iterator[None]:
    """Tune the model for passes of one size. Its weights must not change inside. Embeddings get sparse gradients."""

    def convert_output(_module: nn.Module, _inputs: object, output: Tensor) -> Tensor:
        return output.to(dtype)

    with ExitStack() as undo:
        reuse_freed_memory()
        prepacking_pays = _prepacking_pays(dtype)
        for module in model.modules():
            if isinstance(module, nn.LayerNorm):
                # Autocast alone would convert the hidden states before and after every product.
                undo.enter_context(module.register_forward_hook(convert_output))
            elif type(module) is nn.Embedding:
                # Each pass would make a gradient as large as the vocabulary.
                undo.callback(setattr, module, "sparse", module.sparse)
                module.sparse = True
            elif type(module) is nn.Linear and prepacking_pays:
                # oneDNN would lay the weight out anew for every product.
                vars(module)["forward"] = _build_prepacked_forward(module, dtype, tokens_per_pass)
                undo.callback(delattr, module, "forward")
        yield


def _prepacking_pays(dtype: torch.dtype) -> bool:
    if not torch.backends.mkldnn.is_available() or platform.machine() not in ("x86_64", "AMD64"):
        return False
    if dtype == torch.float32:  # With only AVX2, torch's own product is the faster.
        return torch.backends.cpu.get_cpu_capability() == "AVX512"
    return bool(torch.ops.mkldnn._is_mkldnn_bf16_supported())


@dataclass(frozen=True)
class _PrepackedLayer:
    """A linear layer's parameters, in the precision and the memory layout that oneDNN computes with."""

    weight: Tensor
    bias: Tensor | None
    transposed_weight: Tensor | None
    """Only a backward pass needs it."""


def _build_prepacked_forward(layer: nn.Linear, dtype: torch.dtype, tokens_per_pass: int) -> Callable[[Tensor], Tensor]:
    prepack = torch.ops.mkldnn._reorder_linear_weight
    weight = layer.weight.detach().to(dtype)
    prepacked = _PrepackedLayer(
        weight=prepack(weight, tokens_per_pass),
        bias=None if layer.bias is None else layer.bias.detach().to(dtype),
        transposed_weight=prepack(weight.T, tokens_per_pass) if torch.is_grad_enabled() else None,
    )

    def forward(inputs: Tensor) -> Tensor:
        rows = inputs.to(dtype).reshape(-1, layer.in_features)
        output: Tensor = _Linear.apply(rows, layer.weight, layer.bias, prepacked)  # type: ignore[no-untyped-call]
        return output.view(*inputs.shape[:-1], layer.out_features)

    return forward


class _Linear(torch.autograd.Function):
    """Computes with the prepacked parameters. The original weight and bias only receive the gradients."""

    @staticmethod
    def forward(context: Any, inputs: Tensor, _weight: Tensor, _bias: Tensor | None, prepacked: _PrepackedLayer) -> Any:
        context.transposed_weight = prepacked.transposed_weight
        context.save_for_backward(inputs)
        return _multiply(inputs, prepacked.weight, prepacked.bias)

    @staticmethod
    def backward(context: Any, output_gradient: Tensor) -> tuple[Tensor | None, ...]:
        inputs_need_gradient, weight_needs_gradient, bias_needs_gradient, _ = context.needs_input_grad
        (inputs,) = context.saved_tensors
        return (
            _multiply(output_gradient, context.transposed_weight, None) if inputs_need_gradient else None,
            output_gradient.T @ inputs if weight_needs_gradient else None,
            output_gradient.sum(0) if bias_needs_gradient else None,
            None,
        )


def _multiply(inputs: Tensor, prepacked_weight: Tensor, bias: Tensor | None) -> Tensor:
    # The last three arguments say that no activation follows.
    output: Tensor = torch.ops.mkldnn._linear_pointwise(inputs.contiguous(), prepacked_weight, bias, "none", [], "")
    return output
