"""Finds the visible GPUs, without torch and without taking any of their memory."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Literal


@dataclass(frozen=True)
class Gpu:
    """A card, or a MIG slice of one."""

    maker: Literal["NVIDIA", "AMD"]
    id: str
    """The name by which CUDA_VISIBLE_DEVICES selects it."""
    model: str
    """It is empty if the user named this GPU and no tool lists it."""

    @property
    def environment(self) -> dict[str, str]:
        """The variables that leave a process only this GPU."""
        if self.maker == "AMD":
            return {"CUDA_VISIBLE_DEVICES": self.id, "HIP_VISIBLE_DEVICES": self.id}
        return {"CUDA_VISIBLE_DEVICES": self.id}


@dataclass(frozen=True)
class _NvidiaCard:
    whole: Gpu
    slices: list[Gpu]

    @property
    def gpus(self) -> list[Gpu]:
        return self.slices or [self.whole]


def visible_gpus() -> list[Gpu]:
    """Return the GPUs that this process may use."""
    selection = os.environ.get("CUDA_VISIBLE_DEVICES")
    if selection == "":
        return []
    if nvidia_cards := _list_nvidia_cards():
        return list(_select_nvidia_gpus(nvidia_cards, selection))
    if amd_cards := _list_amd_cards():
        return list(_select_amd_gpus(amd_cards, os.environ.get("HIP_VISIBLE_DEVICES", selection)))
    return list(_trust_selection(selection or ""))


def _select_nvidia_gpus(cards: Sequence[_NvidiaCard], selection: str | None) -> Iterator[Gpu]:
    if selection is None:
        for card in cards:
            yield from card.gpus
        return
    for name in _split_names(selection):
        gpus = _find_nvidia_gpus(cards, name)
        if not gpus:  # CUDA too ignores all that follows a name which is no GPU.
            return
        yield from gpus


def _find_nvidia_gpus(cards: Sequence[_NvidiaCard], name: str) -> list[Gpu]:
    """Return what a card's number or the start of a UUID stands for. A split card stands for its slices."""
    has_slices = any(card.slices for card in cards)
    for number, card in enumerate(cards):
        if name == str(number) or (name.startswith("GPU-") and card.whole.id.startswith(name)):
            # Beside slices, only a UUID is sure to reach a whole card.
            return card.gpus if has_slices else [replace(card.whole, id=name)]
        for mig_slice in card.slices:
            if name.startswith("MIG-") and mig_slice.id.startswith(name):
                return [mig_slice]
    return list(_trust_selection(name)) if name.startswith("MIG-GPU-") else []  # This is a slice's older name.


def _select_amd_gpus(cards: Sequence[Gpu], selection: str | None) -> Iterator[Gpu]:
    """ROCR_VISIBLE_DEVICES chooses first, and the selection then counts those that it left from 0."""
    if (first_selection := os.environ.get("ROCR_VISIBLE_DEVICES")) is not None:
        by_id = {card.id: card for card in cards}
        # rocm-smi's list has no UUIDs, so the first card stands in for one that is named by its UUID.
        chosen = [by_id.get(name, cards[0]) for name in _split_names(first_selection) if name in by_id or "GPU" in name]
        cards = [replace(card, id=str(number)) for number, card in enumerate(chosen)]
    if selection is None:
        yield from cards
        return
    for name in _split_names(selection):
        if not name.isdecimal() or int(name) >= len(cards):
            return
        yield cards[int(name)]


def _trust_selection(selection: str) -> Iterator[Gpu]:
    """Take the user's word, where no tool lists the GPUs."""
    for name in _split_names(selection):
        if not name.isdecimal() and not name.startswith(("GPU-", "MIG-")):
            return
        yield Gpu("NVIDIA", name, model="")


def _split_names(selection: str) -> list[str]:
    return [name.strip() for name in selection.split(",")]


def _list_nvidia_cards() -> list[_NvidiaCard]:
    cards: list[_NvidiaCard] = []
    for line in _run_tool(shutil.which("nvidia-smi"), "-L").splitlines():
        if match := re.match(r"GPU \d+: (.+) \(UUID: (GPU-[\w-]+)", line):
            cards.append(_NvidiaCard(Gpu("NVIDIA", id=match[2], model=match[1]), slices=[]))
        elif match := re.match(r"\s+MIG (\S+) .*UUID: (MIG-[\w/-]+)", line):
            card = cards[-1]
            card.slices.append(Gpu("NVIDIA", id=match[2], model=f"{card.whole.model} MIG {match[1]}"))
    return cards


def _list_amd_cards() -> list[Gpu]:
    listing = _run_tool(shutil.which("rocm-smi"), "--showproductname")
    models = dict.fromkeys(re.findall(r"^GPU\[(\d+)\]", listing, re.MULTILINE), "AMD GPU")
    models.update(re.findall(r"^GPU\[(\d+)\]\s*: Card series:[ \t]*(\S.*?)\s*$", listing, re.MULTILINE | re.IGNORECASE))
    return [Gpu("AMD", number, model) for number, model in models.items()]


@cache
def _run_tool(path: str | None, flag: str) -> str:
    if path is None:
        return ""
    return subprocess.run([path, flag], capture_output=True, text=True, check=False).stdout
