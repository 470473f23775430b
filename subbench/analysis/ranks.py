"""Ranks that claim no more than the tests allow."""

from collections.abc import Sequence
from itertools import combinations

from subbench.analysis.estimates import ALPHA, Estimate, p_value
from subbench.analysis.worst_subdomain import Worst


def rank_ranges(scores: Sequence[Estimate], sign: int) -> list[tuple[int, int]]:
    """Return the best and the worst rank that each score could have.

    All pairs get a paired test, with Holm's correction. `sign` is -1 where lower is better.
    """
    best_first = sorted(range(len(scores)), key=lambda index: -sign * scores[index].value)
    pairs = combinations(best_first, 2)
    tests = sorted((_test_pair(scores[better], scores[worse]), better, worse) for better, worse in pairs)
    best_ranks = [1] * len(scores)
    worst_ranks = [len(scores)] * len(scores)
    for passed, (probability, better, worse) in enumerate(tests):
        if probability > ALPHA / (len(tests) - passed):
            break
        best_ranks[worse] += 1
        worst_ranks[better] -= 1
    return list(zip(best_ranks, worst_ranks, strict=True))


def _test_pair(better: Estimate, worse: Estimate) -> float:
    if isinstance(better, Worst) and isinstance(worse, Worst):
        return better.p_value_against(worse)
    return p_value(better, worse)
