"""Finds the visible GPUs, without torch and without taking any of their memory."""

import os
import re
import shutil
import subprocess
from functools import cache
from itertools import takewhile


def visible_gpus() -> list[str]:
    """Each as CUDA_VISIBLE_DEVICES names it."""
    installed = _installed(shutil.which("nvidia-smi"))
    if (chosen := os.environ.get("CUDA_VISIBLE_DEVICES")) is None:
        return installed

    def is_valid(name: str) -> bool:
        return int(name) < len(installed) or not installed if name.isdecimal() else name.startswith(("GPU-", "MIG-"))

    # CUDA too ignores all that follows a name which is no GPU.
    return list(takewhile(is_valid, map(str.strip, chosen.split(","))))


@cache
def _installed(tool: str | None) -> list[str]:
    if tool is None:
        return []
    listing = subprocess.run([tool, "-L"], capture_output=True, text=True, check=False).stdout
    return re.findall(r"UUID: (MIG-[\w/-]+)", listing) or re.findall(r"UUID: (GPU-[\w-]+)", listing)
