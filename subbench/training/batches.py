"""Which windows go together."""

from collections.abc import Mapping, Sequence
from itertools import count, islice
from math import ceil

import numpy as np

from subbench.training.network import Layout


def optimizer_steps(windows: int, batch_size: int, epochs: float, seed: int) -> list[list[int]]:
    """The windows of each step: drawn at random, never by length, since length is under study."""
    generator = np.random.default_rng(seed)
    orders = (generator.permutation(windows).tolist() for _ in count())
    batches = (order[start : start + batch_size] for order in orders for start in range(0, windows, batch_size))
    return list(islice(batches, ceil(round(epochs * ceil(windows / batch_size), 6))))


def micro_batches(chosen: Sequence[int], lengths: Mapping[int, int], tokens: int, layout: Layout) -> list[list[int]]:
    """Split `chosen` into forward passes of about `tokens` tokens at most, longest windows first."""
    if layout == "packed":  # Even passes, with no small one at the end.
        total = sum(lengths[index] for index in chosen)
        tokens = ceil(total / ceil(total / tokens)) if chosen else tokens
    groups: list[list[int]] = []
    used = tokens
    for index in sorted(chosen, key=lambda index: -lengths[index]):
        if used >= tokens or layout == "single":
            groups.append([])
            used = 0
        groups[-1].append(index)
        used += lengths[index if layout == "packed" else groups[-1][0]]
    return groups
