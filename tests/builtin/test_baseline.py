import json
import time
from dataclasses import replace

import numpy as np
import pytest
from fakes import Toy, scores

import subbench
from subbench import Example, testing
from subbench.builtin.models.baseline import ranker
from subbench.builtin.models.baseline.model import Baseline


def test_it_keeps_the_contract():
    assert {outcome.result for outcome in testing.check(Baseline())} == {"ok"}


def test_it_learns_from_its_sample_and_imports_no_torch(cli):
    study = "run --axis answer_length --model baseline --dataset demo --sizes 5,400 --seeds 1 --metric f1 --format json"
    done = cli(*study.split(), PYTHONPROFILEIMPORTTIME="1")
    f1 = {(row["size"], row["trained_on"], row["tested_on"]): row["score"] for row in json.loads(done.stdout)}
    assert f1[400, "mixed", "all"] > max(90, f1[5, "mixed", "all"] + 10)
    assert f1[400, "short", "short"] > f1[400, "long", "short"] + 10
    assert " torch\n" not in done.stderr


def test_its_gradient_is_that_of_its_scores():
    batch = ranker._Batch.of([ranker.features(example) for example in testing.examples(count=2)])
    generator, model = np.random.default_rng(0), ranker.Ranker(1, 5, abstain=True)
    weights, lengths = generator.normal(size=(ranker.WEIGHTS, 3)).astype(np.float32), np.zeros(5, np.float32)
    spans = model._scores(batch, weights, lengths)
    errors = (generator.normal(size=spans.shape) * (spans > -1e20)).astype(np.float32)
    # The scores are linear in the weights, so the two ways to the sum must agree.
    by_weights = ((batch.tokens.T @ ranker._by_token(errors)) * weights[batch.used]).sum()
    assert by_weights == pytest.approx((errors * spans).sum(), rel=1e-3)


def test_it_learns_when_to_give_no_answer(study):
    def with_holes(split, count):
        given = testing.examples(split, count)
        return (*given, *(replace(e, id=f"{e.id}x", question="Which dragon flew?", answers=()) for e in given[::2]))

    found = scores(
        study(
            model="baseline", dataset=Toy(with_holes("train", 400), with_holes("test", 100)), axis="random", sizes=[250]
        )
    )
    assert found["mixed", "all"] > 85


@pytest.mark.parametrize("context", ["", " ", "北京是首都。"])
def test_it_answers_on_any_context(context):
    (answer,) = Baseline().load().run(testing.examples(count=20), [Example("1", context, "")], 1)
    assert answer.text in context
    assert bool(answer.text) == bool(context.strip())


@pytest.mark.slow
def test_three_seeds_on_squad_take_under_a_minute_and_score_over_20(data, tmp_path):
    start = time.monotonic()
    found = scores(subbench.run(axis="answer_length", model="baseline", sizes=[2000], out=tmp_path))
    assert time.monotonic() - start < 60
    assert min(found.values()) > 20
