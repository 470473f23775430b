"""Names what decides a worker's pace, so that one cell's seconds predict only those of cells that run alike."""

import os
import platform
from contextlib import suppress
from functools import cache
from pathlib import Path

from subbench.core.hashing import digest
from subbench.execution.gpus import visible_gpus


def fingerprint_machine() -> str:
    """Return a hash of this machine, and of the kind of GPU or the number of threads that a cell gets here.

    The precision needs no place: a model's key has the one that was asked for, and the hardware settles "auto".
    """
    gpu_models = {gpu.model for gpu in visible_gpus()}
    device = gpu_models or os.environ.get("OMP_NUM_THREADS") or str(_count_usable_cores())
    launched_processes = os.environ.get("WORLD_SIZE", "1")
    return digest(platform.node(), _describe_processor(), device, launched_processes)


def _count_usable_cores() -> int | None:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()


@cache
def _describe_processor() -> list[str]:
    """Containers can share a host name, and virtual processors a model name, so the instruction sets count too."""
    with suppress(OSError):
        lines = Path("/proc/cpuinfo").read_text().splitlines()
        return sorted({line for line in lines if line.startswith(("model", "flags", "Features"))})
    return [platform.machine()]
