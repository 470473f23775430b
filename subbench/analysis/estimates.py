"""Means, with what is known of their error: from the seeds, and from the test documents."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import inf, isfinite, nan, sqrt
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtr, stdtrit

from subbench.study.store import Floats

ALPHA = 0.05


class Variance(NamedTuple):
    """Of a mean, with its degrees of freedom."""

    value: float
    freedom: float


@dataclass(frozen=True, eq=False)
class Estimate:
    """A weighted sum of mean scores.

    `by_seed` is its value with each of `seeds`. `by_document` is each test document's part in its error, which is
    NaN if too few documents took part to know it. `present` marks those that did. It can't leave its `limits`.
    """

    seeds: tuple[int, ...]
    by_seed: Floats
    by_document: Floats
    present: NDArray[np.bool_]
    limits: tuple[float, float] = (-inf, inf)

    @cached_property
    def value(self) -> float:
        return float(self.by_seed.mean())

    @cached_property
    def between_seeds(self) -> Variance:
        """Zero for one seed, which says nothing about it."""
        count = len(self.by_seed)
        return Variance(float(self.by_seed.var(ddof=1)) / count, count - 1) if count > 1 else Variance(0.0, 1)

    @cached_property
    def between_documents(self) -> Variance:
        """The cluster-robust variance."""
        count = int(np.count_nonzero(self.present))
        return Variance(float(np.square(self.by_document).sum()) * count / max(count - 1, 1), count - 1)

    def margin(self, alpha: float = ALPHA) -> float | None:
        """Half the width of the t interval."""
        found = margin([self.between_seeds, self.between_documents], alpha)
        return found if isfinite(found) else None

    def interval(self, alpha: float = ALPHA) -> tuple[float, float] | tuple[None, None]:
        if (half := self.margin(alpha)) is None:
            return None, None
        return max(self.value - half, self.limits[0]), min(self.value + half, self.limits[1])

    def minus(self, other: Self) -> "Estimate":
        span = self.limits[1] - self.limits[0]
        return weighted([self, other], [1, -1], (-span, span))


def weighted(parts: Sequence[Estimate], weights: Sequence[float], limits: tuple[float, float]) -> Estimate:
    """Their weighted sum, seed by seed and document by document. They must have the same seeds."""
    assert all(part.seeds == parts[0].seeds for part in parts)
    by_seed, by_document = np.zeros(len(parts[0].seeds)), np.zeros(len(parts[0].present))
    for part, weight in zip(parts, weights, strict=True):
        by_seed += weight * part.by_seed
        by_document += weight * part.by_document
    return Estimate(parts[0].seeds, by_seed, by_document, np.any([part.present for part in parts], axis=0), limits)


def mean(parts: Sequence[Estimate]) -> Estimate:
    total, count = weighted(parts, [1] * len(parts), parts[0].limits), len(parts)
    return Estimate(total.seeds, total.by_seed / count, total.by_document / count, total.present, total.limits)


def ratio(one: Estimate, other: Estimate) -> Estimate | None:
    """By the delta method. None if the divisor is zero."""
    if not other.value:
        return None
    value = one.value / other.value
    error = weighted([one, other], [1 / other.value, -value / other.value], (-inf, inf))
    return Estimate(one.seeds, error.by_seed - error.value + value, error.by_document, error.present)


def margin(parts: Sequence[Variance], alpha: float = ALPHA) -> float:
    total = _added(parts)
    return float(stdtrit(total.freedom, 1 - alpha / 2)) * sqrt(total.value)


def p_value(one: Estimate, other: Estimate) -> float:
    """Of a two-sided t test, paired by test document.

    Seeds are not paired: three pairs leave two degrees of freedom, and then equals differ in 7% of tests.
    """
    difference = one.value - other.value
    paired = Estimate((), np.zeros(1), one.by_document - other.by_document, one.present | other.present)
    total = _added([one.between_seeds, other.between_seeds, paired.between_documents])
    if not isfinite(total.value) or abs(difference) < 1e-9:
        return 1.0
    return 2 * float(stdtr(total.freedom, -abs(difference) / sqrt(total.value))) if total.value else 0.0


def _added(parts: Sequence[Variance]) -> Variance:
    """With Welch-Satterthwaite degrees of freedom."""
    total = sum(part.value for part in parts)
    if not isfinite(total):
        return Variance(nan, 1)
    return Variance(total, 1 / sum((p.value / total) ** 2 / p.freedom for p in parts if p.value) if total else 1)
