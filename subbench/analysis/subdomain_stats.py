"""What the subdomains of one split hold."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import sqrt
from typing import Any, Self

from subbench.store.records import Partition

MEASURES = (
    *("context_length", "question_length", "answer_length"),
    *("answer_position_char", "answer_position_word", "answer_position_sentence"),
)


@dataclass(frozen=True)
class Group:
    """Some examples. `share` is a fraction of the group above; a mean is None where nothing can be measured."""

    rule: str
    count: int
    share: float | None
    means: Mapping[str, float | None]
    parts: Mapping[str, "Group"]


@dataclass(frozen=True)
class SubdomainStats:
    """`whole.parts` are the subdomains of `axis`, and their parts are those of `by`."""

    dataset: str
    split: str
    axis: str
    by: str | None
    whole: Group

    @classmethod
    def of(
        cls,
        dataset: str,
        split: str,
        axis: tuple[str, Partition],
        by: tuple[str, Partition] | None,
        measured: Sequence[Sequence[float | None]],
    ) -> Self:
        """`measured` has each example's value, for each of `MEASURES`."""
        import numpy as np

        values = np.array(measured, float)
        levels = [
            (part.rules, np.array(part.train, object))
            if split == "train"
            else (part.test_rules, np.array(part.test, object))
            for _, part in ([axis, by] if by else [axis])
        ]

        def group(rule: str, members: Any, above: int, depth: int) -> Group:
            count = int(members.sum())
            known = [row[~np.isnan(row)] for row in values[:, members]]
            means = {name: float(row.mean()) if len(row) else None for name, row in zip(MEASURES, known, strict=True)}
            rules, labels = levels[depth] if depth < len(levels) else ({}, None)
            parts = {name: group(text, members & (labels == name), count, depth + 1) for name, text in rules.items()}
            return Group(rule, count, count / above if above else None, means, parts)

        return cls(dataset, split, axis[0], by[0] if by else None, group("", np.ones(values.shape[1], bool), 0, 0))

    @property
    def association(self) -> float | None:
        """Cramér's V of the two axes: 0 if they are independent, 1 if one decides the other."""
        import numpy as np

        counts = np.array([[part.count for part in row.parts.values()] for row in self.whole.parts.values()])
        counts = counts[counts.any(axis=1)][:, counts.any(axis=0)]
        if min(counts.shape) < 2:
            return None
        expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
        return sqrt(((counts - expected) ** 2 / expected).sum() / counts.sum() / (min(counts.shape) - 1))
