"""Ranks that claim no more than the tests allow."""

from collections.abc import Sequence
from itertools import combinations

from subbench.analysis.estimates import ALPHA, Estimate, p_value


def rank_ranges(scores: Sequence[Estimate], sign: int) -> list[tuple[int, int]]:
    """The best and the worst rank that each could have, by paired tests of all pairs with Holm's correction."""
    tests = sorted(
        (p_value(scores[one], scores[other]), one, other) for one, other in combinations(range(len(scores)), 2)
    )
    first, last = [1] * len(scores), [len(scores)] * len(scores)
    for passed, (p, one, other) in enumerate(tests):
        if p > ALPHA / (len(tests) - passed):
            break
        better, worse = (one, other) if sign * (scores[one].value - scores[other].value) > 0 else (other, one)
        first[worse] += 1
        last[better] -= 1
    return list(zip(first, last, strict=True))
