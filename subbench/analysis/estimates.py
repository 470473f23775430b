"""Means, with what is known of their error: from the seeds, and from the test documents."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import inf, isclose, isfinite, nan, sqrt
from typing import NamedTuple

import numpy as np
from scipy.special import stdtr, stdtrit

from subbench.store.file_formats import Floats

ALPHA = 0.05
PSEUDO_EXAMPLES = 2
"""How many examples are imagined at each extreme, as in Agresti and Coull's interval for a proportion."""
_LEAST_SHARE_OF_SEEDS = 0.25
"""A few seeds often vary too little by chance, so this share of their variance is never put down to luck."""
_ROUNDING_ERROR = 1e-9

Interval = tuple[float, float] | tuple[None, None]


class Variance(NamedTuple):
    """The variance of a mean, with its degrees of freedom."""

    value: float
    freedom: float


class Influence(NamedTuple):
    """How one column, a set of test examples, bears on an estimate.

    `weight` adds up the absolute weights of the estimate's means over that column. One more example in the column
    could raise the estimate by up to `rise`, or lower it by up to `fall`. Its documents give it `freedom`.
    """

    weight: float
    rise: float
    fall: float
    freedom: float

    def times(self, factor: float) -> "Influence":
        rise, fall = (self.rise, self.fall) if factor > 0 else (self.fall, self.rise)
        size = abs(factor)
        return Influence(size * self.weight, size * rise, size * fall, self.freedom)

    def plus(self, other: "Influence") -> "Influence":
        return Influence(self.weight + other.weight, self.rise + other.rise, self.fall + other.fall, self.freedom)


@dataclass(frozen=True, eq=False)
class Estimate:
    """A weighted sum of mean scores.

    `by_seed` is its value with each of `seeds`. `by_document` is each test document's part in its error, which is
    NaN if that can't be known. `by_column` is keyed by the examples that a column holds. It can't leave its `limits`.
    """

    seeds: tuple[int, ...]
    by_seed: Floats
    by_document: Floats
    by_column: Mapping[bytes, Influence]
    limits: tuple[float, float] = (-inf, inf)
    luck: "Floats | None" = None
    """If it is measured: how each seed's errors by document differ from `by_document`, with a row for each seed."""

    @cached_property
    def value(self) -> float:
        return float(self.by_seed.mean())

    @cached_property
    def between_seeds(self) -> Variance:
        """The variance between seeds. It is zero for one seed, which says nothing about it."""
        count = len(self.by_seed)
        if count == 1:
            return Variance(0.0, 1)
        variance = float(self.by_seed.var(ddof=1)) / count
        if self.luck is None or not variance:
            return Variance(variance, count - 1)
        # A run's luck on single examples is in `by_document` too, and should count once.
        from_luck = float(np.square(self.luck).sum()) / (count * (count - 1))
        share_left = max(1 - from_luck / variance, _LEAST_SHARE_OF_SEEDS)
        return Variance(variance * share_left, count - 1)

    @cached_property
    def between_documents(self) -> Variance:
        """The cluster-robust variance, plus that of each column's pseudo-examples.

        A few examples often agree by chance, and then show no variance at all. The pseudo-examples stand for the
        scores that they missed. Their part shrinks as 1/n², so it vanishes beside the rest in a large column.
        """
        columns = self.by_column.values()
        observed = float(np.square(self.by_document).sum())
        imagined = PSEUDO_EXAMPLES * sum(column.rise**2 + column.fall**2 for column in columns)
        return Variance(observed + imagined, _pooled_freedom(columns))

    def interval(self, alpha: float = ALPHA) -> Interval:
        """Return the t interval, cut to the limits. There is none if nothing is known of the error."""
        half_width = margin([self.between_seeds, self.between_documents], alpha)
        low, high = self.value - half_width, self.value + half_width
        if not isfinite(half_width) or isclose(low, high, abs_tol=_ROUNDING_ERROR):
            return None, None
        return max(low, self.limits[0]), min(high, self.limits[1])

    def has_clear_sign(self, sign: int, alpha: float = ALPHA) -> bool:
        """Tell whether the whole interval lies above zero, or below it if `sign` is -1."""
        low, high = self.interval(alpha)
        return low is not None and high is not None and min(sign * low, sign * high) > 0

    def minus(self, other: "Estimate") -> "Estimate":
        span = self.limits[1] - self.limits[0]
        return weighted_sum([self, other], [1, -1], (-span, span))


def weighted_sum(parts: Sequence[Estimate], weights: Sequence[float], limits: tuple[float, float]) -> Estimate:
    """Add the parts up, seed by seed and document by document. They must have the same seeds."""
    assert all(part.seeds == parts[0].seeds for part in parts)
    by_seed = np.zeros(len(parts[0].seeds))
    for part, weight in zip(parts, weights, strict=True):
        by_seed += weight * part.by_seed
    lucks = [weight * part.luck for part, weight in zip(parts, weights, strict=True) if part.luck is not None]
    luck = np.sum(lucks, axis=0) if len(lucks) == len(parts) else None
    return Estimate(parts[0].seeds, by_seed, *_weighted_errors(parts, weights), limits, luck)


@dataclass(frozen=True, eq=False, kw_only=True)
class _DifferenceOfRuns(Estimate):
    """A difference between two systems. Their seeds have nothing to do with each other, so the variances add up."""

    seed_variance: Variance

    @cached_property
    def between_seeds(self) -> Variance:
        return self.seed_variance


def paired_difference(first: Estimate, second: Estimate) -> Estimate:
    """Take the second system's mean from the first's, paired by test document. Their seeds may differ."""
    span = first.limits[1] - first.limits[0]
    by_document, by_column = _weighted_errors([first, second], [1, -1])
    # Two systems mostly agree, so one pseudo-example at each extreme is enough, as in Bonett and Price's interval.
    shrink = sqrt(1 / PSEUDO_EXAMPLES)
    by_column = {
        key: part._replace(rise=shrink * part.rise, fall=shrink * part.fall) for key, part in by_column.items()
    }
    seed_variance = _add_variances([first.between_seeds, second.between_seeds])
    value = np.array([first.value - second.value])
    return _DifferenceOfRuns((), value, by_document, by_column, (-span, span), seed_variance=seed_variance)


def mean(parts: Sequence[Estimate]) -> Estimate:
    count = len(parts)
    # Dividing last keeps the mean of equal scores exact.
    by_seed = sum((part.by_seed for part in parts), np.zeros(1)) / count
    return replace(weighted_sum(parts, [1 / count] * count, parts[0].limits), by_seed=by_seed)


def ratio(dividend: Estimate, divisor: Estimate) -> Estimate | None:
    """Divide by the delta method. Return None if the divisor is zero. If it only may be, there is no interval."""
    if not divisor.value:
        return None
    value = dividend.value / divisor.value
    never_negative = dividend.limits[0] >= 0 and divisor.limits[0] >= 0
    limits = (0 if never_negative else -inf, inf)
    error = weighted_sum([dividend, divisor], [1 / divisor.value, -value / divisor.value], limits)
    quotient = replace(error, by_seed=error.by_seed - error.value + value)
    low, high = divisor.interval()
    if low is None or high is None or low <= 0 <= high:
        return replace(quotient, by_document=np.full_like(quotient.by_document, nan))
    return quotient


def margin(parts: Sequence[Variance], alpha: float = ALPHA) -> float:
    """Return half the width of the t interval."""
    total = _add_variances(parts)
    return float(stdtrit(total.freedom, 1 - alpha / 2)) * sqrt(total.value)


def p_value(first: Estimate, second: Estimate) -> float:
    """Return that of a two-sided t test, paired by test document. It is 1 if nothing is known of the error.

    Seeds are not paired: three pairs leave two degrees of freedom, and then equals differ in 7% of tests.
    """
    paired = Estimate((), np.zeros(1), *_weighted_errors([first, second], [1, -1]))
    total = _add_variances([first.between_seeds, second.between_seeds, paired.between_documents])
    error = sqrt(total.value)
    if not isfinite(error) or error < _ROUNDING_ERROR:
        return 1.0
    return 2 * float(stdtr(total.freedom, -abs(first.value - second.value) / error))


def _weighted_errors(parts: Sequence[Estimate], weights: Sequence[float]) -> tuple[Floats, dict[bytes, Influence]]:
    """Return the `by_document` and the `by_column` of a weighted sum."""
    by_document = np.zeros(len(parts[0].by_document))
    by_column: dict[bytes, Influence] = {}
    for part, weight in zip(parts, weights, strict=True):
        if not weight:
            continue
        by_document += weight * part.by_document
        for column, influence in part.by_column.items():
            scaled = influence.times(weight)
            by_column[column] = by_column[column].plus(scaled) if column in by_column else scaled
    return by_document, by_column


def _pooled_freedom(columns: Iterable[Influence]) -> float:
    """Return the harmonic mean of the columns' degrees of freedom, weighted by the variances to be expected.

    The observed variances would be bad weights: a small column whose examples agree by chance would count for nothing.
    It is a mean, and not a sum, because columns may share their documents.
    """
    expected = [Variance(column.weight**2 / (column.freedom + 1), column.freedom) for column in columns]
    if not expected:
        return 1
    return sum(part.value for part in expected) / sum(part.value / part.freedom for part in expected)


def _add_variances(parts: Sequence[Variance]) -> Variance:
    """Add variances, with Welch-Satterthwaite degrees of freedom."""
    total = sum(part.value for part in parts)
    if not isfinite(total):
        return Variance(nan, 1)
    if not total:
        return Variance(total, 1)
    return Variance(total, 1 / sum((part.value / total) ** 2 / part.freedom for part in parts if part.value))
