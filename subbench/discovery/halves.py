"""Splits the test documents in two: one half to search, and one to confirm on."""

from dataclasses import dataclass

import numpy as np

from subbench.analysis.clustered_means import Indices
from subbench.discovery.conditions import FEWEST_EXAMPLES, Mask

FEWEST_DOCUMENTS = 3
"""A slice must lie in this many documents of each half, and so must the rest. Fewer say too little of the error."""


@dataclass(frozen=True, eq=False)
class Halves:
    """`documents` has each test example's document."""

    documents: Indices
    searching: Mask

    @property
    def confirming(self) -> Mask:
        return ~self.searching

    def can_test(self, members: Mask) -> bool:
        """Tell whether both halves have enough of a slice and of the rest. No score has a part in this."""
        for half in self.searching, self.confirming:
            for side in members, ~members:
                sizes = np.bincount(self.documents[half & side])
                if sizes.sum() < FEWEST_EXAMPLES or np.count_nonzero(sizes) < FEWEST_DOCUMENTS:
                    return False
        return True


def split_in_halves(documents: Indices, seed: int) -> Halves:
    """Deal the documents out in a seeded order, each to the half that has fewer examples so far."""
    sizes = np.bincount(documents)
    is_searched = np.zeros(len(sizes), bool)
    lead_of_searching_half = 0
    for document in np.random.default_rng(seed).permutation(len(sizes)):
        is_searched[document] = lead_of_searching_half < 0
        lead_of_searching_half += sizes[document] if is_searched[document] else -sizes[document]
    return Halves(documents, is_searched[documents])
