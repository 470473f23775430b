"""Tells which texts are the same but for their spelling, and which passages are nearly the same."""

import string
import unicodedata
from collections.abc import Sequence
from functools import cache
from typing import Any

_ASCII_MARKS = (string.punctuation + string.whitespace + "".join(map(chr, range(32)))).encode()
_RUN_BYTES = 16
"""Passages are compared by their runs of this many bytes, which is about three words."""
_SHARED_RUNS = 0.8
"""Two passages are near-identical if they share this much of the longer one's runs."""
_MARKERS = 6
"""Only passages that share one of their lowest-hashing runs are compared. Near-identical ones almost always do."""
_COMPARISONS_FOR_A_MARKER = 8
"""A run of boilerplate can be in every passage, and comparing all of those pairs would take hours."""


def bare_text(text: str) -> bytes:
    """The letters and digits of a text, in one case. Spacing, punctuation and the way an accent is saved are gone."""
    if text.isascii():
        letters = text.encode().lower().translate(None, _ASCII_MARKS)
    else:
        folded = unicodedata.normalize("NFKC", text).casefold()
        without_ascii_marks = folded.encode().translate(None, _ASCII_MARKS).decode()
        letters = _other_marks().sub("", without_ascii_marks).encode()
    return letters or text.strip().encode()


@cache
def _other_marks() -> Any:
    import regex

    return regex.compile(r"[\p{P}\p{Z}\p{C}]+")


def near_identical_pairs(passages: Sequence[bytes]) -> list[tuple[int, int]]:
    """Enough pairs of indices to link each of these distinct `bare_text`s to its near copies."""
    import numpy as np

    holders_of: dict[int, list[int]] = {}
    pairs = []
    for index in sorted(range(len(passages)), key=passages.__getitem__):
        runs = _hashed_runs(passages[index])
        lowest = np.partition(runs, _MARKERS)[:_MARKERS] if len(runs) > _MARKERS else runs
        candidates: set[int] = set()
        for marker in set(lowest.tolist()):
            holders = holders_of.setdefault(marker, [])
            candidates.update(holders[-_COMPARISONS_FOR_A_MARKER:])
            holders.append(index)
        pairs += [(other, index) for other in candidates if _are_near_identical(passages[other], passages[index])]
    return pairs


def _are_near_identical(first: bytes, second: bytes) -> bool:
    import numpy as np

    shorter, longer = sorted((first, second), key=len)
    if len(shorter) < _SHARED_RUNS * len(longer):
        return False
    known_runs = np.sort(_hashed_runs(shorter))
    runs = _hashed_runs(longer)
    nearest = known_runs.take(known_runs.searchsorted(runs), mode="clip")
    return bool(np.count_nonzero(nearest == runs) >= _SHARED_RUNS * len(runs))


def _hashed_runs(passage: bytes) -> Any:
    """A hash for the run that starts at each byte."""
    import numpy as np

    padded = passage.ljust(_RUN_BYTES)
    halves: Any = np.ndarray((len(padded) - 7,), "<u8", padded, strides=(1,))
    mixed = halves[:-8] * np.uint64(0x9E3779B97F4A7C15) + halves[8:]
    return (mixed ^ (mixed >> np.uint64(29))) * np.uint64(0xBF58476D1CE4E5B9)


def connected_groups(count: int, links: Sequence[tuple[int, int]]) -> list[int]:
    """A group's number for each of `count` things, such that linked things have the same."""
    if not links:
        return list(range(count))
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    starts, ends = zip(*links, strict=True)
    graph = coo_array(([True] * len(links), (starts, ends)), shape=(count, count))
    return list(connected_components(graph, directed=False)[1].tolist())
