"""The choices that depend on the machine."""

import os
import platform
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import torch
from accelerate import Accelerator

from subbench.core.errors import SubbenchError
from subbench.core.recipe import Precision

DTYPES = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}
_shared = ContextVar("shared", default=True)


@contextmanager
def sharing(shared: bool) -> Iterator[None]:
    """Whether trainers share their work with a launcher's other processes. They do unless told otherwise."""
    token = _shared.set(shared)
    try:
        yield
    finally:
        _shared.reset(token)


def rank_and_size(accelerator: Accelerator) -> tuple[int, int]:
    """This process's number among those that share the work, and their count."""
    return (accelerator.process_index, accelerator.num_processes) if _shared.get() else (0, 1)


def plain_accelerator() -> Accelerator:
    """One that finds the device and the other processes, and leaves the arithmetic to the recipe."""
    # Unless it is told to use the CPU, accelerate leaves torchrun's CPU processes unaware of each other.
    accelerator = Accelerator(cpu="LOCAL_RANK" in os.environ and not torch.accelerator.is_available())
    # It keeps one precision for a whole process, but each of a study's models has its own.
    accelerator.native_amp, accelerator.scaler = False, None
    accelerator.gradient_accumulation_steps = 1  # `accelerate launch` can set it, which scales the loss.
    return accelerator


def actual_precision(requested: Precision, device: torch.device) -> str:
    if requested == "fp16" and device.type == "cpu":
        raise SubbenchError("--precision fp16 needs a GPU, and this worker has none. Use auto, bf16 or fp32.")
    if requested != "auto":
        return requested
    if device.type == "cuda":
        return "bf16" if torch.cuda.is_bf16_supported(including_emulation=False) else "fp32"
    if device.type == "cpu":
        # Other CPUs emulate bf16, more slowly than they run fp32.
        features = torch.cpu.get_capabilities()
        native = features.get("avx512_bf16") or features.get("amx_bf16")
        return "bf16" if native and torch.ops.mkldnn._is_mkldnn_bf16_supported() else "fp32"
    return "fp32"


def micro_batch_tokens(device: torch.device, config: object) -> int:
    """Tokens in one forward pass. A CPU likes what fits its caches, a GPU all that fits its memory."""
    if device.type != "cuda":
        return 1536
    # A layer keeps about 100 bytes for each token and hidden unit in fp32. Take a third of the card.
    per_token = 100 * getattr(config, "hidden_size", 1024) * getattr(config, "num_hidden_layers", 24)
    return max(512, min(32768, int(torch.cuda.get_device_properties(device).total_memory) // 3 // per_token))


def device_name(device: torch.device) -> str:
    if device.type == "cuda":
        return torch.cuda.get_device_name(device)
    if device.type == "cpu":
        return str(torch.cpu.get_capabilities().get("cpu_name") or platform.machine())
    return device.type
