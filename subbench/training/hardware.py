"""Makes the choices that depend on the machine: the device, the precision and the size of a forward pass."""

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

_TOKENS_PER_CPU_PASS = 1536
_MOST_HIDDEN_UNITS_OF_A_SMALL_MODEL = 3072
_FEWEST_TOKENS_PER_GPU_PASS = 512
_MOST_TOKENS_PER_GPU_PASS = 32768
_BYTES_PER_HIDDEN_UNIT = 100  # About what a layer keeps for its backward pass, for each token, in fp32.

_work_is_shared = ContextVar("work_is_shared", default=True)


@contextmanager
def sharing(shared: bool) -> Iterator[None]:
    """Set whether trainers share their work with a launcher's other processes. They do unless told otherwise."""
    token = _work_is_shared.set(shared)
    try:
        yield
    finally:
        _work_is_shared.reset(token)


def process_rank(accelerator: Accelerator) -> int:
    """Return this process's number among those that share the work."""
    return int(accelerator.process_index) if _work_is_shared.get() else 0


def process_count(accelerator: Accelerator) -> int:
    """Return how many processes share the work."""
    return int(accelerator.num_processes) if _work_is_shared.get() else 1


def plain_accelerator() -> Accelerator:
    """Return an accelerator that finds the device and the other processes, and leaves the arithmetic to the recipe."""
    # Unless it is told to use the CPU, accelerate leaves torchrun's CPU processes unaware of each other.
    launched_on_cpu = "LOCAL_RANK" in os.environ and not torch.accelerator.is_available()
    accelerator = Accelerator(cpu=launched_on_cpu)
    # It keeps one precision for a whole process, but each of a study's models has its own.
    accelerator.native_amp = False
    accelerator.scaler = None
    accelerator.gradient_accumulation_steps = 1  # `accelerate launch` can set it, which scales the loss.
    return accelerator


def actual_precision(requested: Precision, device: torch.device) -> str:
    """Return "fp32", "bf16" or "fp16". "auto" is bf16 on hardware that has it, and fp32 elsewhere."""
    if requested == "fp16" and device.type == "cpu":
        raise SubbenchError("--precision fp16 needs a GPU, and this worker has none. Use auto, bf16 or fp32.")
    if requested != "auto":
        return requested
    return "bf16" if _has_native_bf16(device) else "fp32"


def _has_native_bf16(device: torch.device) -> bool:
    """Other hardware emulates bf16, more slowly than it runs fp32."""
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    if device.type == "cpu":
        capabilities = torch.cpu.get_capabilities()
        has_instructions = capabilities.get("avx512_bf16") or capabilities.get("amx_bf16")
        return bool(has_instructions and torch.ops.mkldnn._is_mkldnn_bf16_supported())
    return False


def choose_tokens_per_pass(device: torch.device, config: object) -> int:
    """Return the size of a forward pass: about a gigabyte of activations on a CPU, or a third of a GPU's memory."""
    hidden_units = getattr(config, "hidden_size", 1024) * getattr(config, "num_hidden_layers", 24)
    if device.type != "cuda":
        is_small = hidden_units <= _MOST_HIDDEN_UNITS_OF_A_SMALL_MODEL
        return 2 * _TOKENS_PER_CPU_PASS if is_small else _TOKENS_PER_CPU_PASS
    usable_bytes = int(torch.cuda.get_device_properties(device).total_memory) // 3
    tokens_that_fit = usable_bytes // (_BYTES_PER_HIDDEN_UNIT * hidden_units)
    return max(_FEWEST_TOKENS_PER_GPU_PASS, min(_MOST_TOKENS_PER_GPU_PASS, tokens_that_fit))


def device_name(device: torch.device) -> str:
    """Return the name of the card or the processor, for a cell's record."""
    if device.type == "cuda":
        return torch.cuda.get_device_name(device)
    if device.type == "cpu":
        return str(torch.cpu.get_capabilities().get("cpu_name") or platform.machine())
    return device.type
