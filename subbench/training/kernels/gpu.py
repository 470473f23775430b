"""Ways to run a packed model faster on a GPU. Each is tried first, and left out on a card where it fails."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor
from transformers.modeling_layers import GradientCheckpointingLayer

from subbench.training.kernels.attention import attend_unpadded
from subbench.training.network import Network
from subbench.training.windows import Window

Autocast = Callable[[], torch.autocast]
_ROUNDING = 0.1  # Half precision moves a deep model's results by a few percent. Mixed-up windows move them by far more.


def try_unpadded_attention(network: Network, windows: Sequence[Window], autocast: Autocast) -> None:
    """Use FlashAttention, if the states and gradients of `windows` are the same with it."""
    network.eval()
    before = network.attend
    try:
        expected = _states(network, windows, autocast), _gradients(network, windows, autocast)
        network.attend = attend_unpadded
        found = _states(network, windows, autocast), _gradients(network, windows, autocast)
        works = all(map(_close, found, expected))
    except Exception:  # Cards older than Ampere, and builds without the kernel, fail in several ways.
        works = False
    if not works:
        network.attend = before


def try_compiling(network: Network, windows: Sequence[Window], autocast: Autocast, backend: str = "inductor") -> bool:
    """Compile one graph to train and one to predict. All layers share them, for rows of any length."""
    layers = [module for module in network.modules() if isinstance(module, GradientCheckpointingLayer)]
    try:
        expected = _states(network.eval(), windows, autocast)
        for layer in layers:
            vars(layer)["forward"] = torch.compile(layer.forward, dynamic=True, backend=backend)
        works = _close(_states(network, windows, autocast), expected)
        works = works and bool(_gradients(network.train(), windows, autocast).isfinite().all())
    except Exception:  # The machine may lack Triton or a C compiler.
        works = False
    if not works:
        for layer in layers:
            vars(layer).pop("forward", None)
    return works and bool(layers)


@torch.no_grad()
def _states(network: Network, windows: Sequence[Window], autocast: Autocast) -> Tensor:
    with autocast():
        return network.forward(windows).hidden


@torch.enable_grad()
def _gradients(network: Network, windows: Sequence[Window], autocast: Autocast) -> Tensor:
    with autocast():
        loss = network.forward(windows).logits.square().mean()
    gradients = torch.autograd.grad(loss, [p for p in network.parameters() if p.requires_grad], allow_unused=True)
    return torch.cat([gradient.flatten() for gradient in gradients if gradient is not None])


def _close(found: Tensor, expected: Tensor) -> bool:
    return bool((found - expected).norm() <= _ROUNDING * expected.norm())
