"""Ranks that claim no more than the tests allow."""

from collections.abc import Sequence
from itertools import combinations

from subbench.analysis.estimates import ALPHA, Estimate, p_value
from subbench.analysis.worst_subdomain import Worst


def rank_ranges(scores: Sequence[Estimate], sign: int) -> list[tuple[int, int]]:
    """The best and the worst rank that each could have, by paired tests of all pairs with Holm's correction."""
    best_first = sorted(range(len(scores)), key=lambda index: -sign * scores[index].value)
    pairs = combinations(best_first, 2)
    tests = sorted((_p_value(scores[better], scores[worse]), better, worse) for better, worse in pairs)
    first, last = [1] * len(scores), [len(scores)] * len(scores)
    for passed, (p, better, worse) in enumerate(tests):
        if p > ALPHA / (len(tests) - passed):
            break
        first[worse] += 1
        last[better] -= 1
    return list(zip(first, last, strict=True))


def _p_value(better: Estimate, worse: Estimate) -> float:
    if isinstance(better, Worst) and isinstance(worse, Worst):
        return better.p_value_against(worse)
    return p_value(better, worse)
