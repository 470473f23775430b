"""Runs a packed model faster on a GPU. Each way is tried first, and left out on a card where it fails."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor
from transformers.modeling_layers import GradientCheckpointingLayer

from subbench.training.kernels.attention import attend_unpadded
from subbench.training.network import Network
from subbench.training.windows import Window

Autocast = Callable[[], torch.autocast]

# Half precision moves a deep model's results by a few percent. Mixed-up windows move them by far more.
_RELATIVE_TOLERANCE = 0.1


def try_unpadded_attention(network: Network, windows: Sequence[Window], autocast: Autocast) -> None:
    """Use FlashAttention, if the hidden states and the gradients of `windows` are the same with it."""
    network.eval()
    previous_attention = network.attend
    try:
        expected_hidden = _compute_hidden(network, windows, autocast)
        expected_gradients = _compute_gradients(network, windows, autocast)
        network.attend = attend_unpadded
        hidden = _compute_hidden(network, windows, autocast)
        gradients = _compute_gradients(network, windows, autocast)
        works = _is_close(hidden, expected_hidden) and _is_close(gradients, expected_gradients)
    except Exception:  # Cards older than Ampere, and builds without the kernel, fail in several ways.
        works = False
    if not works:
        network.attend = previous_attention


def try_compiling(network: Network, windows: Sequence[Window], autocast: Autocast, backend: str = "inductor") -> bool:
    """Compile one graph to train and one to predict, and return whether that worked.

    All layers share the two graphs, for rows of any length.
    """
    layers = [module for module in network.modules() if isinstance(module, GradientCheckpointingLayer)]
    try:
        network.eval()
        expected_hidden = _compute_hidden(network, windows, autocast)
        for layer in layers:
            vars(layer)["forward"] = torch.compile(layer.forward, dynamic=True, backend=backend)
        works = _is_close(_compute_hidden(network, windows, autocast), expected_hidden)
        if works:
            network.train()  # Dropout makes these gradients random, so there is nothing to compare them with.
            works = bool(_compute_gradients(network, windows, autocast).isfinite().all())
    except Exception:  # The machine may lack Triton or a C compiler.
        works = False
    if not works:
        for layer in layers:
            vars(layer).pop("forward", None)
    return works and bool(layers)


@torch.no_grad()
def _compute_hidden(network: Network, windows: Sequence[Window], autocast: Autocast) -> Tensor:
    with autocast():
        return network.forward(windows).hidden


@torch.enable_grad()
def _compute_gradients(network: Network, windows: Sequence[Window], autocast: Autocast) -> Tensor:
    with autocast():
        loss = network.forward(windows).logits.square().mean()
    parameters = [parameter for parameter in network.parameters() if parameter.requires_grad]
    gradients = torch.autograd.grad(loss, parameters, allow_unused=True)
    return torch.cat([gradient.flatten() for gradient in gradients if gradient is not None])


def _is_close(actual: Tensor, expected: Tensor) -> bool:
    return bool((actual - expected).norm() <= _RELATIVE_TOLERANCE * expected.norm())
