"""Intervals of matched gaps and of comparisons, in simulations whose truth is known. `-s` prints the figures."""

import numpy as np
import pytest
from matrices import matrix_from_rows

from subbench.analysis.document_clusters import Documents, MatrixColumns
from subbench.analysis.estimates import ALPHA, paired_difference
from subbench.analysis.verdicts import judge_difference
from subbench.store.records import MetricRecord

pytestmark = pytest.mark.integration
PERCENT = MetricRecord("f1", "", (0, 100), True)
TRIALS = 2000
SEEDS = 3
CASES = [(48, 40, 0, 0.01), (48, 40, 10, 0.01), (48, 40, 0, 0.03), (150, 4, 0, 0.01), (150, 4, 10, 0.01)]


def draw_scores(generator, chances, difficulty, seed_noise):
    """Right or wrong with each seed. Half of the examples share their luck, `difficulty`, with every other run."""
    scores = {}
    for seed in range(SEEDS):
        luck = np.where(generator.random(len(chances)) < 0.5, difficulty, generator.random(len(chances)))
        scores[seed] = 100.0 * (luck < chances + generator.normal(0, seed_noise))
    return scores


@pytest.mark.parametrize(("documents", "each", "gap", "seed_noise"), CASES)
def test_a_matched_gap_is_covered(documents, each, gap, seed_noise):
    generator = np.random.default_rng(0)
    numbers = np.repeat(np.arange(documents), each)
    shares = {"easy": 0.5, "middling": 0.3, "hard": 0.2}
    covered = 0
    for _ in range(TRIALS):
        is_a = generator.random(len(numbers)) < 0.5
        draws = generator.random(len(numbers))
        strata = np.where(is_a, np.digitize(draws, [0.7, 0.9]), np.digitize(draws, [0.2, 0.5]))
        names = np.array(list(shares))[strata].tolist()
        columns = MatrixColumns("ab", np.where(is_a, "a", "b").tolist(), Documents("title", numbers), names, shares)
        base = np.array([0.7, 0.5, 0.3])[strata] + generator.uniform(-0.1, 0.1, documents)[numbers]
        own_gain = gap / 100 + generator.uniform(-0.08, 0.08, documents)[numbers]
        difficulty = generator.random(len(numbers))
        rows = {
            name: columns.estimate_means(
                draw_scores(generator, base + own_gain * is_own, difficulty, seed_noise), (0, 100)
            )
            for name, is_own in (("a", is_a), ("b", ~is_a))
        }
        low, high = matrix_from_rows(rows, columns, PERCENT).gap.interval()
        covered += low <= gap <= high
    print(f"Covered in {covered / TRIALS:.1%}")
    assert 0.92 <= covered / TRIALS <= 0.98


@pytest.mark.parametrize(("documents", "each", "gain", "seed_noise"), CASES)
def test_a_difference_is_covered_and_equals_are_rarely_called_different(documents, each, gain, seed_noise):
    generator = np.random.default_rng(0)
    numbers = np.repeat(np.arange(documents), each)
    covered = called_different = 0
    for _ in range(TRIALS):
        labels = generator.choice(list("abc"), len(numbers), p=[0.5, 0.3, 0.2]).tolist()
        columns = MatrixColumns("abc", labels, Documents("title", numbers), measure_luck=True)
        base = 0.5 + generator.uniform(-0.15, 0.15, documents)[numbers]
        change = gain / 100 + generator.uniform(-0.08, 0.08, documents)[numbers]
        difficulty = generator.random(len(numbers))
        first = columns.estimate_means(draw_scores(generator, base, difficulty, seed_noise), (0, 100))
        second = columns.estimate_means(draw_scores(generator, base + change, difficulty, seed_noise), (0, 100))
        differences = [paired_difference(second[name], first[name]) for name in columns.counts]
        covered += np.mean([low <= gain <= high for low, high in (one.interval() for one in differences)])
        verdicts = {judge_difference(one, PERCENT, ALPHA / len(differences)) for one in differences}
        called_different += bool(verdicts & {"better", "worse"})
    print(f"Covered in {covered / TRIALS:.1%}, called different in {called_different / TRIALS:.1%}")
    assert 0.92 <= covered / TRIALS <= 0.98
    assert called_different / TRIALS <= 0.06 if gain == 0 else called_different / TRIALS > 0.5
