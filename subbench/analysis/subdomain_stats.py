"""What the subdomains of one split hold: the numbers of `subbench describe`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from subbench.core.contracts import Split
from subbench.store.file_formats import Floats
from subbench.store.records import Partition

MEASURES = (
    *("context_length", "question_length", "answer_length"),
    *("answer_position_char", "answer_position_word", "answer_position_sentence"),
)


@dataclass(frozen=True)
class Group:
    """Some examples. `share` is a fraction of the group above. A mean is None where nothing can be measured."""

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
    settings: Mapping[str, Any]
    """Those of the command, as JSON."""

    @property
    def association(self) -> float | None:
        """Cramér's V of the two axes: 0 if they are independent, and 1 if one decides the other."""
        from scipy.stats.contingency import association

        counts = np.array([[part.count for part in row.parts.values()] for row in self.whole.parts.values()])
        counts = counts[counts.any(axis=1)][:, counts.any(axis=0)]
        return float(association(counts)) if min(counts.shape) >= 2 else None


def summarize_split(split: Split, partitions: Sequence[Partition], measures: Sequence[Sequence[float | None]]) -> Group:
    """Divide a split by the first partition, and each part by the next.

    `measures` has every example's value for each of `MEASURES`.
    """
    values = np.array(measures, float)
    levels = [
        (partition.rules, np.array(partition.train, object))
        if split == "train"
        else (partition.test_rules, np.array(partition.test, object))
        for partition in partitions
    ]
    return _summarize("", np.ones(values.shape[1], bool), 0, values, levels)


def _summarize(
    rule: str,
    members: NDArray[np.bool_],
    count_above: int,
    values: Floats,
    levels: Sequence[tuple[Mapping[str, str], NDArray[np.object_]]],
) -> Group:
    count = int(members.sum())
    means = {}
    for name, row in zip(MEASURES, values[:, members], strict=True):
        known = row[~np.isnan(row)]
        means[name] = float(known.mean()) if len(known) else None
    parts = {}
    if levels:
        rules, labels = levels[0]
        for name, part_rule in rules.items():
            parts[name] = _summarize(part_rule, members & (labels == name), count, values, levels[1:])
    return Group(rule, count, count / count_above if count_above else None, means, parts)
