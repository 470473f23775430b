"""The fast paths are the same mathematics as the stock model on one window at a time."""

from contextlib import nullcontext
from dataclasses import replace

import pytest
import torch
from transformers import AutoModelForQuestionAnswering

from subbench import Recipe, SubbenchError
from subbench.training import SpanObjective, SpanRunner
from subbench.training.speedups import attention, cpu_attention

RECIPE = Recipe(max_length=64, stride=16, precision="fp32")
PACKED = ["bert", "distilbert", "roberta", "electra", "modernbert"]
PADDED = ["deberta", "deberta-v2"]


@pytest.fixture
def compare_with_stock(random_checkpoint, make_examples, stock_forward, device):
    """Return a function that asserts that a layout gives the stock model's logits, loss and gradients."""

    def compare_with_stock(architecture, layout, force=False, route=None):
        folder = random_checkpoint(architecture)
        runner = SpanRunner(folder, RECIPE)
        network = runner.trainer.network.to(device).train()
        if force:
            network._use_layout(layout)
        assert network.layout == layout
        windows = runner.windower.cut(make_examples(6, longest=90))
        assert sum(map(len, windows)) > network.model.config.max_position_embeddings
        assert {window.answer is None for window in windows} == {True, False}

        network.attend = route
        with runner.trainer._fast_arithmetic():
            batch = network(windows)
            losses = SpanObjective(30).loss(batch)
            losses.mean().backward()
        stock = AutoModelForQuestionAnswering.from_pretrained(folder, attn_implementation="eager").to(device)
        outputs = [stock_forward(stock, window) for window in windows]
        stock_losses = torch.stack([output.loss for output in outputs])
        stock_losses.mean().backward()

        logits = torch.cat([torch.stack([output.start_logits[0], output.end_logits[0]], 1) for output in outputs])
        torch.testing.assert_close(batch.logits, logits, rtol=0, atol=3e-5)
        torch.testing.assert_close(losses, stock_losses, rtol=0, atol=1e-5)
        torch.testing.assert_close(gradients(network.model), gradients(stock), rtol=0, atol=1e-5)

    return compare_with_stock


def gradients(model):
    return {name: weight.grad.to_dense() for name, weight in model.named_parameters()}


@pytest.mark.parametrize("architecture", PACKED)
@pytest.mark.parametrize("route", [cpu_attention.attend_one_by_one, attention.attend_together])
def test_packed_windows_give_the_stock_logits_loss_and_gradients(compare_with_stock, architecture, route, device):
    if route is cpu_attention.attend_one_by_one and device.type != "cpu":
        pytest.skip("this route is only for a CPU")
    compare_with_stock(architecture, "packed", route=route)


@pytest.mark.parametrize("architecture", PACKED + PADDED)
def test_padded_windows_give_the_stock_logits_loss_and_gradients(compare_with_stock, architecture):
    compare_with_stock(architecture, "padded", force=architecture in PACKED)


def test_a_model_that_padding_disturbs_runs_one_window_at_a_time(compare_with_stock):
    compare_with_stock("convbert", "single")


def test_a_head_that_mixes_tokens_is_not_packed(random_checkpoint):
    assert SpanRunner(random_checkpoint("splinter"), RECIPE).trainer.network.layout == "padded"


@pytest.mark.parametrize("architecture", ["bert", "deberta-v2"])
def test_a_window_has_the_same_loss_and_span_in_batches_of_any_width(random_checkpoint, make_examples, architecture):
    runner = SpanRunner(random_checkpoint(architecture), RECIPE)
    short, *others = sorted(runner.windower.cut(make_examples(6, longest=90)), key=len)
    alone = runner.trainer.network([short])
    beside = runner.trainer.network([*others, short])
    objective = SpanObjective(30)
    assert beside.packing.width > alone.packing.width + 10
    torch.testing.assert_close(objective.loss(beside)[-1], objective.loss(alone)[0])
    torch.testing.assert_close(objective.predict(beside)[-1], objective.predict(alone)[0])


def test_bf16_stays_as_near_to_fp32_as_the_stock_model_does(tiny_bert, make_examples, stock_forward, device):
    runner = SpanRunner(tiny_bert, RECIPE)
    network = runner.trainer.network.to(device)
    windows = runner.windower.cut(make_examples(8))
    stock = AutoModelForQuestionAnswering.from_pretrained(tiny_bert).to(device)
    stock.load_state_dict(network.model.state_dict())

    def stock_starts():
        return torch.cat([stock_forward(stock, window).start_logits[0] for window in windows])

    exact = stock_starts()
    runner.trainer.precision = "bf16"
    with runner.trainer._fast_arithmetic():
        with_our_kernels = network(windows).logits[:, 0]
    with torch.autocast(device.type, torch.bfloat16):
        with_autocast = stock_starts()
    assert network.layout == "packed"
    assert 0 < (with_our_kernels - exact).norm() < 2 * (with_autocast - exact).norm()


@pytest.mark.parametrize("architecture", PACKED + PADDED[1:])
def test_bf16_gradients_stay_as_near_to_fp32_as_those_of_autocast(random_checkpoint, make_examples, architecture):
    runner = SpanRunner(random_checkpoint(architecture), replace(RECIPE, precision="bf16"))
    trainer = runner.trainer
    windows = runner.windower.cut(make_examples(8))

    def gradient_in(arithmetic):
        with trainer.on_device():
            with arithmetic:
                loss = SpanObjective(30).loss(trainer.network(windows)).mean()
            loss.backward()
            return torch.cat([gradient.flatten() for gradient in gradients(trainer.network.model).values()])

    exact = gradient_in(nullcontext())
    with_autocast = gradient_in(torch.autocast(trainer.device.type, torch.bfloat16))
    with_our_kernels = gradient_in(trainer._fast_arithmetic())
    assert 0 < (with_our_kernels - exact).norm() < 2 * (with_autocast - exact).norm()


def test_a_model_that_fails_on_the_probe_gives_a_clear_error(random_checkpoint):
    folder = random_checkpoint("gpt2", max_position_embeddings=32)
    with pytest.raises(SubbenchError, match=r"fails on windows of up to 64 tokens .* Lower --max-length"):
        SpanRunner(folder, RECIPE)
