"""The baseline learns, with no torch."""

import json
import time
from dataclasses import replace

import numpy as np
import pytest
from fakes import Toy, scores

import subbench
from subbench import Example, testing
from subbench.builtin.models.baseline.features import WEIGHT_COUNT, compute_features
from subbench.builtin.models.baseline.model import Baseline
from subbench.builtin.models.baseline.span_scores import TokenBatch, Weights, backpropagate, score_spans


def test_it_keeps_the_contract():
    assert {outcome.result for outcome in testing.check(Baseline())} == {"ok"}


def test_it_learns_from_its_sample_and_imports_no_torch(cli):
    study = "run --axis answer_length --model baseline --dataset demo --sizes 5,400 --seeds 1 --metric f1 --format json"
    process = cli(*study.split(), PYTHONPROFILEIMPORTTIME="1")
    f1 = {(row["size"], row["trained_on"], row["tested_on"]): row["score"] for row in json.loads(process.stdout)}
    assert f1[400, "mixed", "all"] > max(90, f1[5, "mixed", "all"] + 10)
    assert f1[400, "short", "short"] > f1[400, "long", "short"] + 10
    assert " torch\n" not in process.stderr


def test_its_gradient_is_that_of_its_scores():
    batch = TokenBatch.from_features([compute_features(example) for example in testing.examples(count=2)])
    generator = np.random.default_rng(0)
    weights = Weights(
        features=generator.normal(size=(WEIGHT_COUNT, 3)).astype(np.float32),
        lengths=generator.normal(size=5).astype(np.float32),
    )
    span_scores = score_spans(batch, weights, abstain=True)
    is_possible = span_scores > -1e20
    score_gradient = (generator.normal(size=span_scores.shape) * is_possible).astype(np.float32)
    gradient = backpropagate(batch, score_gradient)
    # The scores are linear in the weights, so the two ways to the sum must agree.
    by_weights = (gradient.features * weights.features[batch.weight_rows]).sum() + gradient.lengths @ weights.lengths
    assert by_weights == pytest.approx((score_gradient * span_scores).sum(), rel=1e-3)


def test_it_learns_when_to_give_no_answer(study):
    def add_unanswerable(examples):
        unanswerable = [
            replace(example, id=f"{example.id}x", question="Which dragon flew?", answers=())
            for example in examples[::2]
        ]
        return (*examples, *unanswerable)

    dataset = Toy(add_unanswerable(testing.examples("train", 400)), add_unanswerable(testing.examples("test", 100)))
    results = study(model="baseline", dataset=dataset, axis="random", sizes=[250])
    assert scores(results)["mixed", "all"] > 85


@pytest.mark.parametrize("context", ["", " ", "北京是首都。"])
def test_it_answers_on_any_context(context):
    (answer,) = Baseline().load().run(testing.examples(count=20), [Example("1", context, "")], 1)
    assert answer.text in context
    assert bool(answer.text) == bool(context.strip())


@pytest.mark.slow
def test_three_seeds_on_squad_take_under_a_minute_and_score_over_20(data, tmp_path):
    start = time.monotonic()
    f1 = scores(subbench.run(axis="answer_length", model="baseline", sizes=[2000], out=tmp_path))
    assert time.monotonic() - start < 60
    assert min(f1.values()) > 20
