"""Refuses to train on the CPU by accident, on a machine whose GPU torch can't use."""

import re
import warnings
from collections.abc import Sequence

import torch

from subbench.core.errors import SubbenchError
from subbench.execution.gpus import Gpu, visible_gpus

_INSTALL_PAGE = "https://pytorch.org/get-started/locally"


def check_gpus_are_usable() -> None:
    """Raise `SubbenchError`, with the cause and the cure, if torch can't use a GPU that is visible."""
    gpus = [gpu for gpu in visible_gpus() if gpu.model]
    if not gpus:
        return
    if fault := _find_build_fault(gpus[0]) or _find_driver_fault() or _find_kernel_fault():
        models = " and ".join(dict.fromkeys(gpu.model for gpu in gpus))
        raise SubbenchError(
            f"torch {torch.__version__} can't use this machine's {models}. {fault} "
            "To use the CPU instead, set CUDA_VISIBLE_DEVICES= (empty)."
        )


def _find_build_fault(gpu: Gpu) -> str | None:
    toolkit, version = ("ROCm", torch.version.hip) if gpu.maker == "AMD" else ("CUDA", torch.version.cuda)
    if version:
        return None
    return f"It was built without {toolkit}. Install a {toolkit} build from {_INSTALL_PAGE}."


def _find_driver_fault() -> str | None:
    with warnings.catch_warnings(record=True) as caught:  # torch gives its reason only as a warning.
        warnings.simplefilter("always")
        if torch.cuda.is_available():
            return None
    toolkit = f"ROCm {torch.version.hip}" if torch.version.hip else f"CUDA {torch.version.cuda}"
    reason = str(caught[0].message).split(". ")[0] if caught else "the driver may be too old"
    return (
        f"Its {toolkit} finds no device ({reason}). Update the driver, or install a build for an older version from "
        f"{_INSTALL_PAGE}."
    )


def _find_kernel_fault() -> str | None:
    architectures = torch.cuda.get_arch_list()
    if torch.version.hip or not architectures:
        return None
    for index in range(torch.cuda.device_count()):
        major, minor = torch.cuda.get_device_capability(index)
        if not _has_kernels(architectures, 10 * major + minor):
            return (
                f"Its CUDA {torch.version.cuda} build has no kernels for compute capability {major}.{minor}, only for "
                f"{', '.join(architectures)}. Install a build for another CUDA version from {_INSTALL_PAGE}, or name "
                "only other cards in CUDA_VISIBLE_DEVICES."
            )
    return None


def _has_kernels(architectures: Sequence[str], capability: int) -> bool:
    """Code for "sm_80" runs on later cards of its generation. The driver compiles "compute_80" for any later card."""
    for kind, digits in re.findall(r"(sm|compute)_(\d+)", " ".join(architectures)):
        built_for = int(digits)
        if built_for <= capability and (kind == "compute" or built_for // 10 == capability // 10):
            return True
    return False
