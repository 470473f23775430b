"""The worst of several scores. The one that looks worst may have been unlucky, and another may be worse in truth."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import isfinite

from subbench.analysis.estimates import ALPHA, Estimate, Interval, p_value


@dataclass(frozen=True, eq=False, kw_only=True)
class Worst(Estimate):
    """Has the value of `picked`, which looks the worst of `scores`. `sign` is -1 where lower is better."""

    picked: Estimate
    scores: Sequence[Estimate]
    sign: int

    @cached_property
    def contenders(self) -> list[Estimate]:
        """The scores that could be the worst in truth: those whose intervals overlap that of `picked`."""
        picked_low, picked_high = _ends(self.picked, ALPHA)
        intervals = [(score, *_ends(score, ALPHA)) for score in self.scores]
        return [score for score, low, high in intervals if low <= picked_high and high >= picked_low]

    def interval(self, alpha: float = ALPHA) -> Interval:
        """The bad end is the worst of the contenders'. The good end is widened for their number, after Bonferroni."""
        if self.picked.interval(alpha) == (None, None):
            return None, None
        usual = [_ends(score, alpha) for score in self.contenders]
        widened = [_ends(score, alpha / len(self.contenders)) for score in self.contenders]
        if self.sign < 0:
            low, high = max(low for low, _ in widened), max(high for _, high in usual)
        else:
            low, high = min(low for low, _ in usual), min(high for _, high in widened)
        return (low, high) if isfinite(high - low) else (None, None)

    def p_value_against(self, worse: "Worst") -> float:
        """Each of its contenders must beat the other's pick. That was picked by its score, hence Bonferroni's rule."""
        weakest = max(p_value(score, worse.picked) for score in self.contenders)
        return min(1.0, weakest * len(worse.contenders))


def find_worst(scores: Sequence[Estimate], sign: int) -> Worst:
    picked = min(scores, key=lambda score: sign * score.value)
    return Worst(
        picked.seeds,
        picked.by_seed,
        picked.by_document,
        picked.by_column,
        picked.limits,
        picked.luck,
        picked=picked,
        scores=scores,
        sign=sign,
    )


def _ends(score: Estimate, alpha: float) -> tuple[float, float]:
    """A score with no interval could be anywhere within its limits."""
    low, high = score.interval(alpha)
    return score.limits if low is None or high is None else (low, high)
