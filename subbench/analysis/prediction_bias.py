"""Why a gap arises: the lengths and positions that models predict, beside the gold ones. It needs no text."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from subbench.analysis.matrix import Matrix
from subbench.store.file_formats import Floats

_LENGTH_EDGES = (1, 2, 3, 4, 6, 9, 14, 22, 35, 55)
_POSITION_EDGES = (0, 12.5, 25, 37.5, 50, 62.5, 75, 87.5)
_SMALLEST_BIN = 0.01  # The mean of a smaller share of the examples would be noise.


@dataclass(frozen=True)
class BinnedMeans:
    """The test examples are binned by a gold value. Each bin has its mean `gold`, and each row's mean `predicted`."""

    gold: Sequence[float]
    predicted: Mapping[str, Sequence[float]]


@dataclass(frozen=True)
class PredictionBias:
    """`words` is the mean length of each row's predictions. A position is a percentage of the passage."""

    words: Mapping[str, float]
    length: BinnedMeans
    position: BinnedMeans


def measure_bias(matrix: Matrix) -> PredictionBias:
    """Measure the subdomains' rows of a complete, trained matrix, over its seeds."""
    gold = matrix.loaded.test_facts
    percent_per_character = 100 / np.maximum(gold["context_characters"], 1)
    lengths: dict[str, Floats] = {}
    positions: dict[str, Floats] = {}
    for row in matrix.design.row_names("subdomain"):
        facts = [matrix.loaded.cells[matrix.cells[row][seed]].read_facts() for seed in matrix.seeds]
        lengths[row] = np.array([of_seed["words"] for of_seed in facts])
        positions[row] = np.array([of_seed["start"] for of_seed in facts]) * percent_per_character
    return PredictionBias(
        words={row: float(words.mean()) for row, words in lengths.items()},
        length=_bin_means(gold["words"], lengths, _LENGTH_EDGES),
        position=_bin_means(gold["start"] * percent_per_character, positions, _POSITION_EDGES),
    )


def _bin_means(gold: Floats, predicted: Mapping[str, Floats], edges: Sequence[float]) -> BinnedMeans:
    """`predicted` has, for each row, a table of seeds by examples."""
    bin_numbers = np.where(np.isnan(gold), 0, np.digitize(gold, edges))
    bins = [bin_numbers == number for number in range(1, len(edges) + 1)]
    bins = [members for members in bins if members.mean() >= _SMALLEST_BIN]
    return BinnedMeans(
        [float(gold[members].mean()) for members in bins],
        {row: [_mean_of_known(values[:, members]) for members in bins] for row, values in predicted.items()},
    )


def _mean_of_known(values: Floats) -> float:
    known = values[~np.isnan(values)]
    return float(known.mean()) if len(known) else np.nan
