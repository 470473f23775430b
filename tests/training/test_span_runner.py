"""A cell depends on its sample and its seed alone, and reports what it did."""

import json
import threading
from dataclasses import replace

import pytest
import torch
from transformers import AutoModelForQuestionAnswering

from subbench import Answer, Example, Recipe, SubbenchError
from subbench.core.monitor import Monitor
from subbench.execution.device_holder import free_device
from subbench.training import Network, SpanObjective, SpanRunner, loop

RECIPE = Recipe(epochs=1, batch_size=4, learning_rate=1e-3, max_length=64, stride=16, precision="fp32")
needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
repeatable = pytest.mark.skipif(torch.accelerator.is_available(), reason="only a CPU repeats every bit")


@pytest.fixture
def run_cell(make_examples):
    """Return a function that trains a small cell, and returns its predictions and its weights."""

    def run(runner, seed=0, data_seed=0):
        test = [example.blind() for example in make_examples(8, seed=data_seed + 100)]
        predictions = runner.run(make_examples(8, seed=data_seed), test, seed)
        return predictions, [weight.numpy().tobytes() for weight in weights(runner).values()]

    return run


def weights(runner):
    return {name: value.cpu() for name, value in runner.trainer.network.model.state_dict().items()}


@pytest.mark.parametrize("precision", ["fp32", "bf16", pytest.param("fp16", marks=needs_gpu)])
def test_a_real_model_learns_to_find_the_year(tiny_bert, make_examples, precision):
    runner = SpanRunner(tiny_bert, replace(RECIPE, precision=precision))
    test = make_examples(20, seed=1, longest=120)
    predictions = runner.run(make_examples(64, longest=120), [example.blind() for example in test], 0)
    assert sum(answer == example.answer for answer, example in zip(predictions, test, strict=True)) >= 18


@repeatable
@pytest.mark.parametrize("architecture", ["bert", "modernbert", "deberta-v2"])
def test_a_cell_after_another_equals_that_cell_alone(random_checkpoint, run_cell, architecture):
    folder = random_checkpoint(architecture, "AutoModel", dropout=0.1)
    used = SpanRunner(folder, RECIPE)
    run_cell(used, seed=1, data_seed=1)
    torch.manual_seed(123)
    assert run_cell(used) == run_cell(SpanRunner(folder, RECIPE))


@repeatable
def test_a_cell_that_failed_leaves_nothing_behind(random_checkpoint, run_cell):
    factors = iter([torch.nan])

    class FailsOnce(SpanObjective):
        def loss(self, batch):
            return super().loss(batch) * next(factors, 1.0)

    used = SpanRunner(random_checkpoint(), RECIPE, lambda _windows, _config: FailsOnce(30))
    with pytest.raises(SubbenchError, match="NaN"):
        run_cell(used)
    assert run_cell(used) == run_cell(SpanRunner(random_checkpoint(), RECIPE))


@repeatable
@pytest.mark.parametrize("precision", ["fp32", "bf16"])
def test_the_seed_decides_the_result(random_checkpoint, run_cell, precision):
    runner = SpanRunner(random_checkpoint(dropout=0.1), replace(RECIPE, precision=precision))
    first, other, again = (run_cell(runner, seed) for seed in (0, 1, 0))
    assert first == again
    assert first[0] != other[0]


def test_dropout_is_on_in_training_and_off_in_prediction(random_checkpoint, make_examples):
    repeats = {}

    class Twice(SpanObjective):
        def loss(self, batch):
            repeats["training"] = torch.equal(*batch.logits.chunk(2))
            return super().loss(batch)

        def predict(self, batch):
            repeats["predicting"] = torch.allclose(*batch.logits.chunk(2), atol=1e-5)
            return super().predict(batch)

    twins = make_examples(1) * 2
    SpanRunner(random_checkpoint(dropout=0.1), RECIPE, lambda *_: Twice(30)).run(twins, twins, 0)
    assert repeats == {"training": False, "predicting": True}


def test_the_random_state_of_the_caller_is_left_alone(random_checkpoint, run_cell):
    folder = random_checkpoint(kind="AutoModel", dropout=0.1)
    before = torch.get_rng_state()
    run_cell(SpanRunner(folder, RECIPE))
    assert torch.equal(torch.get_rng_state(), before)


def test_an_empty_sample_predicts_with_the_checkpoint_as_it_is(random_checkpoint, make_examples, run_cell):
    runner = SpanRunner(random_checkpoint(), RECIPE)
    run_cell(runner)
    test = [example.blind() for example in make_examples(5)]
    assert [bool(answer.text) for answer in runner.run([], test, 0)] == [True] * 5
    saved = AutoModelForQuestionAnswering.from_pretrained(random_checkpoint()).state_dict()
    torch.testing.assert_close(weights(runner), saved, rtol=0, atol=0)


def test_training_starts_from_a_new_head_even_if_the_checkpoint_has_one(random_checkpoint, run_cell):
    runner = SpanRunner(random_checkpoint(), replace(RECIPE, learning_rate=1e-9))
    heads = [weights(runner)["qa_outputs.weight"].clone()]
    for seed in (0, 1):
        run_cell(runner, seed)
        heads.append(weights(runner)["qa_outputs.weight"].clone())
    assert torch.pdist(torch.stack(heads).flatten(1)).min() > 1


def test_an_empty_test_set_gives_no_predictions(random_checkpoint, make_examples):
    assert SpanRunner(random_checkpoint(), RECIPE).run(make_examples(2), [], 0) == []


def test_a_cell_reports_its_progress_and_what_it_could_not_use(random_checkpoint, make_examples):
    too_long = Example("long", "word " * 150, "What?", (Answer("word " * 140, 0),))
    wordy = Example("wordy", "Ada won", "why " * 400, (Answer("Ada", 0),))
    unanswerable = Example("none", "Ada won", "Who lost?")
    runner = SpanRunner(random_checkpoint(), replace(RECIPE, max_length=128))
    reports = []
    monitor = Monitor("key", reports.append)
    with monitor.listening():
        runner.run([*make_examples(5), too_long, wordy, unanswerable], [wordy.blind()], 0)
    expected = {"training_windows": 9, "test_windows": 1, "answers_in_no_window": 1, "questions_cut": 2}
    assert json.loads(json.dumps(monitor.facts)).items() >= (expected | {"layout": "packed"}).items()
    assert monitor.notes == [
        "1 of the training answers fit no window. Raise --max-length or --stride.",
        "2 of the questions were cut to 64 tokens.",
    ]
    for stage in ("training", "predicting"):
        fractions = [progress.fraction for progress in reports if progress.stage == stage]
        assert fractions == sorted(fractions)
        assert (fractions[0], fractions[-1]) == (0, 1)


def test_each_runner_in_a_process_has_its_own_precision(random_checkpoint, run_cell):
    dtypes = []
    for precision in ("bf16", "fp32"):
        runner = SpanRunner(random_checkpoint(), replace(RECIPE, precision=precision))
        dtypes.append(set())
        head = runner.trainer.network.model.qa_outputs
        head.register_forward_hook(lambda _module, _inputs, output: dtypes[-1].add(output.dtype))
        run_cell(runner)
    assert dtypes == [{torch.bfloat16}, {torch.float32}]


@pytest.mark.parametrize("precision", ["auto", "bf16"])
def test_a_model_that_fails_in_bf16_gets_fp32_unless_bf16_was_asked_for(random_checkpoint, monkeypatch, precision):
    def overflow(module, _inputs):
        if torch.is_autocast_enabled("cpu") or torch.is_autocast_enabled("cuda"):
            raise RuntimeError("overflow")

    monkeypatch.setattr(loop, "actual_precision", lambda *_: "bf16")
    recipe = replace(RECIPE, precision=precision)
    with torch.nn.modules.module.register_module_forward_pre_hook(overflow):
        if precision == "auto":
            assert SpanRunner(random_checkpoint(), recipe).trainer.precision == "fp32"
        else:
            with pytest.raises(SubbenchError, match=r"can't run in bf16 .* Use --precision fp32"):
                SpanRunner(random_checkpoint(), recipe)


@pytest.mark.parametrize("architecture", ["distilbert", "roberta", "electra", "modernbert", "deberta", "deberta-v2"])
def test_every_architecture_trains_where_auto_means_bf16(random_checkpoint, run_cell, monkeypatch, architecture):
    monkeypatch.setattr(loop, "actual_precision", lambda *_: "bf16")
    predictions, _ = run_cell(SpanRunner(random_checkpoint(architecture), replace(RECIPE, precision="auto")))
    assert [bool(answer.text) for answer in predictions] == [True] * 8


def test_weights_stay_on_the_device_until_another_model_needs_it(random_checkpoint, run_cell, monkeypatch):
    first, second = (SpanRunner(random_checkpoint(), RECIPE) for _ in range(2))
    free_device()
    departures = []
    move_to = Network.move_to

    def note_departure(network, device):
        if device is not first.trainer.device and device is not second.trainer.device:
            departures.append(network)
        move_to(network, device)

    monkeypatch.setattr(Network, "move_to", note_departure)
    for runner, expected in (first, []), (first, []), (second, [first.trainer.network]):
        run_cell(runner)
        assert departures == expected


def test_the_pretrained_weights_move_with_the_model(random_checkpoint):
    network = SpanRunner(random_checkpoint(), RECIPE).trainer.network
    free_device()
    network.move_to(torch.device("meta"))
    assert all(value.is_meta for value in [*network.parameters(), *network._pretrained_weights.values()])


@repeatable
def test_the_next_sample_is_cut_while_this_one_trains_and_changes_nothing(
    random_checkpoint, make_examples, run_cell, monkeypatch
):
    runner = SpanRunner(random_checkpoint(dropout=0.1), RECIPE)
    expected = run_cell(runner, data_seed=1)
    cut = runner.windower.cut
    cuts = []

    def note_cut(examples):
        cuts.append((examples[0].id, threading.current_thread() is threading.main_thread()))
        return cut(examples)

    monkeypatch.setattr(runner.windower, "cut", note_cut)
    runner.expect_sample(make_examples(8, seed=1))
    run_cell(runner)
    runner.expect_sample(make_examples(8, seed=2))
    assert run_cell(runner, data_seed=1) == expected
    assert run_cell(runner, data_seed=1) == expected  # This is not the sample that it expected.
    samples_cut = [(name, is_main) for name, is_main in cuts if len(name) == len("0-0")]
    assert sorted(samples_cut) == [("0-0", True), ("1-0", False), ("1-0", True), ("2-0", False)]


def test_a_fault_in_the_next_sample_fails_only_its_own_cell(random_checkpoint, make_examples):
    runner = SpanRunner(random_checkpoint(), RECIPE)
    too_wordy = [Example("wordy", "Ada won", "why " * 60)]
    runner.expect_sample(too_wordy)
    assert len(runner.run(make_examples(2), make_examples(1), 0)) == 1
    with pytest.raises(SubbenchError, match="--stride"):
        runner.run(too_wordy, make_examples(1), 0)
