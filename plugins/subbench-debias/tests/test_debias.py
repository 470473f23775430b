"""The priors have the sample's frequencies, and take away the gradient of what they know."""

from itertools import product
from types import SimpleNamespace

import pytest
import torch

import subbench
from subbench import Answer, Example, testing, training
from subbench_debias.objectives import AgainstLength, AgainstPosition
from subbench_debias.priors import fit_length_prior, fit_position_prior

CONTEXT = "wool salt coal silk honey glass"
CONFIG = SimpleNamespace(hidden_size=4)


@pytest.fixture(scope="module")
def checkpoint(tmp_path_factory):
    return testing.tiny_checkpoint(tmp_path_factory.mktemp("tiny"))


@pytest.fixture(scope="module")
def cut(checkpoint):
    """Return a function that gives one window of `CONTEXT` for each answer."""
    windower = training.Windower(training.load_tokenizer(checkpoint), 64, 8)

    def cut(*answers):
        return windower.cut([Example("", CONTEXT, "?", (Answer(text, CONTEXT.index(text)),)) for text in answers])

    return cut


def make_batch(windows, logits=None):
    packing = training.Packing([len(window) for window in windows], torch.device("cpu"))
    tokens = packing.bounds[-1]
    return training.Batch(windows, packing, torch.ones(tokens, 4), torch.zeros(tokens, 2) if logits is None else logits)


def test_the_position_prior_has_the_samples_frequencies(cut):
    windows = cut(*["wool"] * 30, *["salt"] * 10)
    starts = fit_position_prior(windows)[windows[0]][windows[0].context_start :][:6, 0]
    assert torch.tensor(starts).softmax(0).tolist() == pytest.approx([0.75, 0.25, 0, 0, 0, 0], abs=0.01)


def test_the_length_prior_allows_for_how_many_spans_have_each_length(cut):
    odds = torch.tensor(fit_length_prior(cut(*["wool"] * 30, *["salt coal"] * 25), 3)).exp()
    assert odds.tolist() == pytest.approx([1, 1, 0], abs=0.02)  # 30 among 6 spans, and 25 among 5.


@pytest.mark.parametrize("learns_weight", [False, True])
def test_what_the_prior_knows_earns_the_model_no_gradient(cut, learns_weight):
    windows = cut(*["wool"] * 20, *["salt"] * 20)
    gradients = []
    for objective in training.SpanObjective(30), AgainstPosition(30, learns_weight, windows, CONFIG):
        logits = torch.zeros(len(windows[0]), 2, requires_grad=True)
        objective.loss(make_batch(windows[:1], logits)).sum().backward()
        gradients.append(logits.grad[windows[0].context_start + 5, 0].item())
    assert gradients[0] == pytest.approx(0.5 / len(windows[0]))
    assert gradients[1] < gradients[0] / 100


def test_the_length_loss_is_a_softmax_over_spans_and_no_answer(cut):
    windows = cut(*["wool"] * 40)
    loss = AgainstLength(30, False, windows, CONFIG).loss(make_batch(windows[:2]))
    assert (2 * loss).exp().tolist() == pytest.approx([7, 7], abs=0.05)


@pytest.mark.parametrize("objective_class", [AgainstPosition, AgainstLength])
def test_learned_mixin_trains_its_gate_and_prediction_ignores_the_prior(cut, objective_class):
    windows = cut(*["wool"] * 9, "silk honey")
    objective = objective_class(30, True, windows, CONFIG)
    batch = make_batch(windows, torch.randn(sum(map(len, windows)), 2, generator=torch.Generator().manual_seed(0)))
    objective.loss(batch).sum().backward()
    assert objective.gate.bias.grad.abs() > 0
    assert objective.predict(batch).equal(training.SpanObjective(30).predict(batch))


def test_each_prior_and_method_is_an_entry_of_a_study(checkpoint, tmp_path):
    choices = product(["position", "length"], ["product", "learned_mixin"])
    models = [f"debias:{checkpoint}:prior={prior},method={method}" for prior, method in choices]
    results = subbench.run(
        axis="answer_length", model=models, dataset="demo", sizes=[8], seeds=1, eval_size=20, out=tmp_path
    )
    assert len({row["model"] for row in results.rows}) == 4


@pytest.mark.integration
def test_it_keeps_the_contract():
    assert {outcome.result for outcome in testing.check_plugin("debias")} == {"ok"}
