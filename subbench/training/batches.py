"""Decides which windows go together in an optimizer step, and which in a forward pass."""

from collections.abc import Mapping, Sequence
from math import ceil

import numpy as np

from subbench.training.network import Layout


def draw_optimizer_steps(window_count: int, batch_size: int, epochs: float, seed: int) -> list[list[int]]:
    """Return the indices of each step's windows. They are drawn at random, never by length, which is under study."""
    steps_per_epoch = ceil(window_count / batch_size)
    step_count = ceil(round(epochs * steps_per_epoch, 6))  # Without rounding, 1.1 * 50 is just over 55.
    generator = np.random.default_rng(seed)
    steps: list[list[int]] = []
    while len(steps) < step_count:
        order = generator.permutation(window_count).tolist()
        steps += [order[start : start + batch_size] for start in range(0, window_count, batch_size)]
    return steps[:step_count]


def split_into_passes(
    indices: Sequence[int], lengths: Mapping[int, int], tokens_per_pass: int, layout: Layout
) -> list[list[int]]:
    """Split windows into forward passes, longest windows first. A pass is closed once it has `tokens_per_pass`."""
    if not indices:
        return []
    if layout == "packed":  # Even the passes out, so that there is no small one at the end.
        total_tokens = sum(lengths[index] for index in indices)
        pass_count = ceil(total_tokens / tokens_per_pass)
        tokens_per_pass = ceil(total_tokens / pass_count)
    passes: list[list[int]] = []
    tokens_in_pass = 0
    for index in sorted(indices, key=lambda index: -lengths[index]):
        if not passes or tokens_in_pass >= tokens_per_pass or layout == "single":
            passes.append([])
            tokens_in_pass = 0
        passes[-1].append(index)
        # Padding makes every window as long as the first of its pass.
        tokens_in_pass += lengths[index] if layout == "packed" else lengths[passes[-1][0]]
    return passes
