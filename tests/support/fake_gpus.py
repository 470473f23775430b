"""Puts stand-ins for the GPU makers' tools on the path."""

import os

THREE_CARDS = "".join(f"GPU {number}: NVIDIA A100 (UUID: GPU-{number}a-ff)\n" for number in range(3))
ONE_SPLIT_CARD_OF_THREE = """\
GPU 0: NVIDIA A100 (UUID: GPU-0a-ff)
  MIG 3g.20gb     Device  0: (UUID: MIG-0b-ff)
  MIG 1g.5gb      Device  1: (UUID: MIG-0c-ff)
GPU 1: NVIDIA A100 (UUID: GPU-1a-ff)
GPU 2: NVIDIA A100 (UUID: GPU-2a-ff)
"""
THREE_AMD_CARDS = "==== Product Info ====\n" + "".join(
    f"GPU[{number}]\t\t: Card Series: \t\tAMD Instinct MI300X\nGPU[{number}]\t\t: Card Model: \t\t0x74a1\n"
    for number in range(3)
)


def install_gpu_tools(tmp_path, monkeypatch, nvidia="", amd=""):
    """Make nvidia-smi and rocm-smi print these listings, and select no GPU."""
    folder = tmp_path / "tools"
    folder.mkdir(parents=True)
    for name, listing in ("nvidia-smi", nvidia), ("rocm-smi", amd):
        (folder / name).write_text(f"#!/bin/sh\ncat <<'END'\n{listing}END\n")
        (folder / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
    for maker in ("CUDA", "HIP", "ROCR"):
        monkeypatch.delenv(f"{maker}_VISIBLE_DEVICES", raising=False)
