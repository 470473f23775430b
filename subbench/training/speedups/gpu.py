"""Runs a packed model faster on a GPU. Each way is tried first, and left out on a card where it fails."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor
from transformers.modeling_layers import GradientCheckpointingLayer

from subbench.core.errors import SubbenchError, cause_of
from subbench.training.network import Network
from subbench.training.speedups.attention import attend_unpadded
from subbench.training.windows import Window

Autocast = Callable[[], torch.autocast]

# Half precision moves a deep model's results by a few percent. Mixed-up windows move them by far more.
_RELATIVE_TOLERANCE = 0.1


def try_unpadded_attention(network: Network, windows: Sequence[Window], autocast: Autocast) -> str | None:
    """Use FlashAttention, if the hidden states and the gradients of `windows` are the same with it.

    If it is left out, return why.
    """
    network.eval()
    previous_attention = network.attend
    try:
        expected_hidden = _compute_hidden(network, windows, autocast)
        expected_gradients = _compute_gradients(network, windows, autocast)
        network.attend = attend_unpadded
        _check_close(_compute_hidden(network, windows, autocast), expected_hidden, "hidden states")
        _check_close(_compute_gradients(network, windows, autocast), expected_gradients, "gradients")
    except Exception as error:  # Cards older than Ampere, and builds without the kernel, fail in several ways.
        network.attend = previous_attention
        return cause_of(error)
    return None


def try_compiling(
    network: Network, windows: Sequence[Window], autocast: Autocast, backend: str = "inductor"
) -> str | None:
    """Compile one graph to train and one to predict. If that is left out, return why.

    All layers share the two graphs, for rows of any length.
    """
    layers = [module for module in network.modules() if isinstance(module, GradientCheckpointingLayer)]
    if not layers:
        return "its layers are not of transformers' usual kind"
    try:
        network.eval()
        expected_hidden = _compute_hidden(network, windows, autocast)
        for layer in layers:
            vars(layer)["forward"] = torch.compile(layer.forward, dynamic=True, backend=backend)
        _check_close(_compute_hidden(network, windows, autocast), expected_hidden, "hidden states")
        network.train()  # Dropout makes these gradients random, so there is nothing to compare them with.
        if not _compute_gradients(network, windows, autocast).isfinite().all():
            raise SubbenchError("it gave gradients that are not finite")
    except Exception as error:  # The machine may lack Triton or a C compiler.
        for layer in layers:
            vars(layer).pop("forward", None)
        return cause_of(getattr(error, "inner_exception", error))  # torch wraps the compiler's own error.
    return None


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


def _check_close(actual: Tensor, expected: Tensor, name: str) -> None:
    relative_error = float((actual - expected).norm() / expected.norm())
    if not relative_error <= _RELATIVE_TOLERANCE:  # NaN fails this too.
        raise SubbenchError(f"it changed the {name} by {relative_error:.0%}")
