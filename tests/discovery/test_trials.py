"""How often a planted slice is found, and how often one is found in noise."""

import numpy as np
import pytest

from benchmarks.slices import Trials
from subbench.builtin.axes.random import RandomAxis
from subbench.discovery.conditions import Category

EXAMPLE_COUNT = 6000


def make_trials(documents, by_document=False, seed=0):
    """Each of 8 axes has categories that hold 12%, 25% and 63%, of the examples or of the documents."""
    generator = np.random.default_rng(seed)
    conditions = []
    for number in range(8):
        labels = generator.choice(3, len(documents), p=[0.12, 0.25, 0.63])
        if by_document:
            labels = labels[documents]
        axis = RandomAxis(seed=number)
        conditions += [Category(axis, str(label), labels == label) for label in range(3)]
    return Trials(100.0 * (generator.random(len(documents)) < 0.92), documents, conditions)


def test_a_planted_slice_comes_first():
    trials = make_trials(np.arange(10_000) // 100)
    assert trials.count_hits(trials.find_with_subbench, 40) >= 36


@pytest.mark.parametrize("example_count", [150, 2000])
@pytest.mark.integration
def test_noise_is_seldom_confirmed(example_count):
    trials = make_trials(np.arange(example_count) // 5)
    assert trials.count_false_finds(trials.find_with_subbench, 200) <= 12


@pytest.mark.integration
def test_hard_documents_do_not_pass_for_a_weak_slice():
    documents = np.arange(EXAMPLE_COUNT) // 60
    trials = make_trials(documents, by_document=True)
    false_finds = 0
    for seed in range(150):
        generator = np.random.default_rng(seed)
        chances = generator.beta(4, 2, documents.max() + 1)[documents]
        scores = 100.0 * (generator.random(EXAMPLE_COUNT) < chances)
        false_finds += trials.find_with_subbench(scores, seed) is not None
    assert false_finds <= 9


@pytest.mark.slow
def test_the_rates_on_squad(data):
    trials = Trials.on_squad(data / "predictions" / "squad1-bert_ensemble.json")
    assert trials.count_hits(trials.find_with_subbench, 100) >= 90
    assert trials.count_false_finds(trials.find_with_subbench, 500) <= 30
