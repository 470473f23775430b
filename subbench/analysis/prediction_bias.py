"""Why a gap arises: the lengths and positions that models predict, beside the gold ones. It needs no text."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from subbench.analysis.matrix import Matrix
from subbench.store.store import Floats
from subbench.store.store_set import StoreSet

_LENGTH_EDGES = (1, 2, 3, 4, 6, 9, 14, 22, 35, 55)
_POSITION_EDGES = (0, 12.5, 25, 37.5, 50, 62.5, 75, 87.5)


@dataclass(frozen=True)
class BinnedMeans:
    """Test examples in bins of their `gold` value, and the mean `predicted` in each by each training subdomain."""

    gold: Sequence[float]
    predicted: Mapping[str, Sequence[float]]


@dataclass(frozen=True)
class PredictionBias:
    """`words` is the mean length of all predictions. A position is a percentage of the passage."""

    words: Mapping[str, float]
    length: BinnedMeans
    position: BinnedMeans


def measure_bias(matrix: Matrix, shelf: StoreSet) -> PredictionBias:
    """For a complete matrix of trained models, over its seeds."""
    gold = shelf.test_facts(matrix.study.test)
    count = len(gold["words"])
    facts = {
        name: [store.facts("cells", key, count) for seed in matrix.seeds if (store := shelf.holder(key := keys[seed]))]
        for name, keys in matrix.cells.items()
        if name in matrix.axis.subdomains
    }
    words, starts = ({name: np.array([c[fact] for c in facts[name]]) for name in facts} for fact in ("words", "start"))
    scale = 100 / np.maximum(gold["context_characters"], 1)
    return PredictionBias(
        {name: float(found.mean()) for name, found in words.items()},
        _binned(gold["words"], words, _LENGTH_EDGES),
        _binned(gold["start"] * scale, {name: found * scale for name, found in starts.items()}, _POSITION_EDGES),
    )


def _binned(gold: Floats, predicted: Mapping[str, Floats], edges: Sequence[float]) -> BinnedMeans:
    """A bin with under 1% of the examples is left out: its mean would be noise."""
    numbers = np.where(np.isnan(gold), 0, np.digitize(gold, edges))
    bins = [members for at in range(len(edges)) if (members := numbers == at + 1).mean() >= 0.01]
    return BinnedMeans(
        [float(gold[members].mean()) for members in bins],
        {name: [_mean(found[:, members]) for members in bins] for name, found in predicted.items()},
    )


def _mean(values: Floats) -> float:
    known = values[~np.isnan(values)]
    return float(known.mean()) if len(known) else np.nan
