"""Finds the visible GPUs, without torch and without taking any of their memory."""

import os
import re
import shutil
import subprocess
from functools import cache
from itertools import takewhile


def visible_gpus() -> list[str]:
    """Return the GPUs that this process may use, each by a name that CUDA_VISIBLE_DEVICES takes."""
    installed = _list_installed_gpus(shutil.which("nvidia-smi"))
    selection = os.environ.get("CUDA_VISIBLE_DEVICES")
    if selection is None:
        return installed

    def is_gpu(name: str) -> bool:
        if not name.isdecimal():
            return name.startswith(("GPU-", "MIG-"))
        return not installed or int(name) < len(installed)  # Without a list, we take the user's word.

    # CUDA too ignores all that follows a name which is no GPU.
    return list(takewhile(is_gpu, map(str.strip, selection.split(","))))


@cache
def _list_installed_gpus(nvidia_smi: str | None) -> list[str]:
    """Return the UUIDs of the GPUs, or those of their MIG instances if they are split."""
    if nvidia_smi is None:
        return []
    listing = subprocess.run([nvidia_smi, "-L"], capture_output=True, text=True, check=False).stdout
    return re.findall(r"UUID: (MIG-[\w/-]+)", listing) or re.findall(r"UUID: (GPU-[\w-]+)", listing)
