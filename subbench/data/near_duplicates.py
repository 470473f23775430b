"""Tells which texts are the same but for their spelling, and which passages are copies of one another.

Passages are compared by their runs: the stretches of `_RUN_BYTES` bytes that start at each byte of their `bare_text`.
Comparing every pair would take hours, so a few runs of each passage serve as markers, and only passages that share
markers are compared.
"""

import string
import unicodedata
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

Pair = tuple[int, int]

_ASCII_MARKS = (string.punctuation + string.whitespace + "".join(map(chr, range(32)))).encode()
_RUN_BYTES = 16
"""This is about three words."""
_COPIED_SHARE = 0.8
"""A passage is a copy of another if this share of its runs are in that one."""
_OVERLAP_SHARE = 0.3
"""Two passages overlap if they have this share of the shorter one's markers in common, boilerplate aside."""

_LOWEST_RUNS = 6
"""Copies of about the same length almost always share one of this many runs with the lowest hashes."""
_COMPARISONS_FOR_A_MARKER = 8
"""A run of a template can be in every passage, so a passage is compared with only this many others that have it."""

_MOST_HOLDERS = 50
"""A run that is in more passages than this is boilerplate."""
_MOST_CONTAINERS = 3
"""A passage that lies inside more unrelated passages than this is boilerplate."""
_INDEX_BITS = 24
"""These hold the index of any passage, since a file has at most 10 million records."""
_PASSAGES_AT_ONCE = 2000


def bare_text(text: str) -> bytes:
    """Return the letters and digits of a text in one case, without spacing, punctuation or Unicode's variants."""
    if text.isascii():
        letters = text.encode().lower().translate(None, _ASCII_MARKS)
    else:
        folded = unicodedata.normalize("NFKC", text).casefold()
        without_ascii_marks = folded.encode().translate(None, _ASCII_MARKS).decode()
        letters = _compile_other_marks().sub("", without_ascii_marks).encode()
    return letters or text.strip().encode()


@cache
def _compile_other_marks() -> Any:
    import regex

    return regex.compile(r"[\p{P}\p{Z}\p{C}]+")


@dataclass(frozen=True)
class PassageLikeness:
    """How some passages are related. Each is known by its index."""

    families: Sequence[int]
    """The number of each passage's family. A family is a passage with its edited, cut and extended copies."""
    overlaps: dict[int, list[Pair]]
    """The pairs of overlapping passages, from different families, that each passage is in."""

    def circles(self, passage: int) -> list[Hashable]:
        """Return keys of which two passages share one if they are of one family, or overlap."""
        return [self.families[passage], *self.overlaps.get(passage, ())]


def compare_passages(passages: Sequence[bytes]) -> PassageLikeness:
    """Find the copies and the overlaps among distinct `bare_text`s. Their order plays no part."""
    overlapping_pairs = list(_find_overlaps(passages))
    edited_copies = _find_edited_copies(passages)
    contained_copies = _find_contained_copies(passages, overlapping_pairs, set(edited_copies))
    families = connected_groups(len(passages), edited_copies + contained_copies)
    overlaps = defaultdict(list)
    for shorter, longer in overlapping_pairs:
        if families[shorter] != families[longer]:
            overlaps[shorter].append((shorter, longer))
            overlaps[longer].append((shorter, longer))
    return PassageLikeness(families, dict(overlaps))


def connected_groups(count: int, links: Sequence[Pair]) -> list[int]:
    """Give each of `count` things the number of its group, such that linked things are in the same group."""
    if not links:
        return list(range(count))
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    starts, ends = zip(*links, strict=True)
    graph = coo_array(([True] * len(links), (starts, ends)), shape=(count, count))
    _, groups = connected_components(graph, directed=False)
    return list(groups.tolist())


def _find_edited_copies(passages: Sequence[bytes]) -> list[Pair]:
    """Return enough pairs to link the copies that have about the same length, however many a passage has."""
    import numpy as np

    holders_by_marker: dict[int, list[int]] = defaultdict(list)
    pairs = []
    for index in sorted(range(len(passages)), key=passages.__getitem__):
        markers = _hash_runs(passages[index])
        if len(markers) > _LOWEST_RUNS:
            markers = np.partition(markers, _LOWEST_RUNS)[:_LOWEST_RUNS]
        candidates: set[int] = set()
        for marker in set(markers.tolist()):
            holders = holders_by_marker[marker]
            candidates.update(holders[-_COMPARISONS_FOR_A_MARKER:])
            holders.append(index)
        pairs += [(other, index) for other in candidates if _is_edited_copy(passages[other], passages[index])]
    return pairs


def _is_edited_copy(first: bytes, second: bytes) -> bool:
    shorter, longer = sorted((first, second), key=len)
    return len(shorter) >= _COPIED_SHARE * len(longer) and _lies_inside(longer, shorter)


def _find_contained_copies(
    passages: Sequence[bytes], overlapping_pairs: Sequence[Pair], known_copies: set[Pair]
) -> list[Pair]:
    """Return the pairs whose shorter passage lies inside the longer one, and is more than a footer that many have."""
    containers_by_passage = defaultdict(list)
    for shorter, longer in overlapping_pairs:
        is_known = (shorter, longer) in known_copies or (longer, shorter) in known_copies
        if is_known or _lies_inside(passages[shorter], passages[longer]):
            containers_by_passage[shorter].append(longer)
    pairs = []
    for passage, containers in containers_by_passage.items():
        outermost = [container for container in containers if container not in containers_by_passage]
        if len(outermost) <= _MOST_CONTAINERS:
            pairs += [(passage, container) for container in containers]
    return pairs


def _lies_inside(passage: bytes, container: bytes) -> bool:
    import numpy as np

    if passage in container:
        return True
    runs = _hash_runs(passage)
    container_runs = np.sort(_hash_runs(container))
    nearest = container_runs.take(container_runs.searchsorted(runs), mode="clip")
    return bool(np.count_nonzero(nearest == runs) >= _COPIED_SHARE * len(runs))


def _find_overlaps(passages: Sequence[bytes]) -> Iterator[Pair]:
    """Yield each pair of passages that overlap, with the shorter one first."""
    import numpy as np

    marker_counts, holdings = _tabulate_markers(passages)
    by_length = sorted(range(len(passages)), key=lambda index: (len(passages[index]), passages[index]))
    length_ranks = np.argsort(by_length)
    holders = holdings.T.tocsr()
    for first in range(0, len(passages), _PASSAGES_AT_ONCE):
        shared_markers = (holdings[first : first + _PASSAGES_AT_ONCE] @ holders).tocoo()
        shorter = shared_markers.row + first
        longer = shared_markers.col
        is_in_order = length_ranks[shorter] < length_ranks[longer]
        is_overlap = is_in_order & (shared_markers.data >= _OVERLAP_SHARE * marker_counts[shorter])
        yield from zip(shorter[is_overlap].tolist(), longer[is_overlap].tolist(), strict=True)


def _tabulate_markers(passages: Sequence[bytes]) -> tuple[Any, Any]:
    """Return how many markers each passage has, and a sparse table of passages by the markers that a few share."""
    import numpy as np
    from scipy.sparse import csr_array

    # An entry has a marker in its high bits and a passage in its low bits, since plain numbers sort fastest.
    entries = np.concatenate([_pick_markers(text) << _INDEX_BITS | index for index, text in enumerate(passages)])
    entries.sort()
    entries = entries[_differs_from_previous(entries)]
    holders = (entries % (1 << _INDEX_BITS)).astype(np.int32)
    markers = np.cumsum(_differs_from_previous(entries >> _INDEX_BITS), dtype=np.int32)

    holder_counts = np.bincount(markers)
    is_telling = ((holder_counts > 1) & (holder_counts <= _MOST_HOLDERS))[markers]
    ones = np.ones(np.count_nonzero(is_telling), np.int32)
    shape = len(passages), len(holder_counts)
    return np.bincount(holders), csr_array((ones, (holders[is_telling], markers[is_telling])), shape=shape)


def _pick_markers(passage: bytes) -> Any:
    """Return the lowest hash of every eight runs in a row, so that passages with 23 bytes in common share a marker."""
    import numpy as np

    lowest = _hash_runs(passage)
    for step in (1, 2, 4):
        if len(lowest) > step:
            lowest = np.minimum(lowest[:-step], lowest[step:])
    return lowest[_differs_from_previous(lowest)]


def _differs_from_previous(numbers: Any) -> Any:
    import numpy as np

    return np.concatenate(([True], numbers[1:] != numbers[:-1]))


def _hash_runs(passage: bytes) -> Any:
    """Return a hash of the run that starts at each byte."""
    import numpy as np

    padded = passage.ljust(_RUN_BYTES)
    halves: Any = np.ndarray((len(padded) - 7,), "<u8", padded, strides=(1,))
    mixed = halves[:-8] * np.uint64(0x9E3779B97F4A7C15) + halves[8:]
    return (mixed ^ (mixed >> np.uint64(29))) * np.uint64(0xBF58476D1CE4E5B9)
