"""The GPU path. Without a GPU, plain attention on the CPU stands in for the FlashAttention kernel."""

from dataclasses import replace

import pytest
import torch
from torch._dynamo.testing import CompileCounterWithBackend

from subbench import Recipe
from subbench.core.monitor import Monitor
from subbench.execution.device_holder import free_device
from subbench.training import Packing, SpanObjective, SpanRunner, loop
from subbench.training.speedups import gpu
from subbench.training.speedups.attention import attend_together, attend_unpadded

RECIPE = Recipe(epochs=1, batch_size=6, learning_rate=1e-3, max_length=64, stride=16, precision="fp32")
needs_flash = pytest.mark.skipif(
    not torch.cuda.is_available() or torch.cuda.get_device_capability() < (8, 0), reason="needs an Ampere GPU or later"
)


def attention_weights(query, key, bounds, scale, options):
    """As FlashAttention's README has it: query i sees the keys from i - left to i + right, both included."""
    position = torch.arange(len(query))
    window = torch.bucketize(position, bounds, right=True)
    is_seen = window == window[:, None]
    if options.get("window_size_left") is not None:
        ahead = position - position[:, None]
        is_seen &= (ahead >= -options["window_size_left"]) & (ahead <= options["window_size_right"])
    scores = torch.einsum("ihd,jhd->hij", query.float(), key.float()) * scale
    return scores.masked_fill(~is_seen, -torch.inf).softmax(-1)


@pytest.fixture
def kernel():
    """Stand in for the kernel, under torch's own schema and derivative. Yield the dropout rates that it is given."""
    rates = []

    def forward(query, key, value, bounds, _key_bounds, widest, _widest_key, rate, causal, _debug, scale, **options):
        assert query.dtype == key.dtype == value.dtype
        assert bounds.dtype == torch.int32
        assert not causal
        assert widest >= bounds.diff().max()
        rates.append(rate)
        weights = attention_weights(query, key, bounds, scale, options)
        output = torch.empty_like(query).copy_(torch.einsum("hij,jhd->ihd", weights, value.float()))
        log_sums = torch.zeros(query.shape[1], len(query))
        random_state = torch.zeros(2, dtype=torch.uint64)
        unused = torch.zeros((), dtype=torch.uint64)
        return output, log_sums, random_state, unused, query.new_empty(0)

    def backward(upstream, query, key, value, _output, _log_sums, bounds, *_, scale, **options):
        weights = attention_weights(query, key, bounds, scale, options)
        weight_gradient = torch.einsum("ihd,jhd->hij", upstream.float(), value.float())
        score_gradient = scale * weights * (weight_gradient - (weights * weight_gradient).sum(-1, keepdim=True))
        gradients = [
            torch.einsum("hij,jhd->ihd", score_gradient, key.float()),
            torch.einsum("hij,ihd->jhd", score_gradient, query.float()),
            torch.einsum("hij,ihd->jhd", weights, upstream.float()),
        ]
        return tuple(torch.empty_like(value).copy_(gradient) for gradient in gradients)

    with torch.library._scoped_library("aten", "IMPL") as library:
        library.impl("_flash_attention_forward", forward, "CPU")
        library.impl("_flash_attention_backward", backward, "CPU")
        yield rates


@pytest.fixture
def load_trainer_and_windows(random_checkpoint, make_examples):
    """Return a function that gives a tiny model's trainer and some windows."""

    def load(architecture="bert", recipe=RECIPE, **settings):
        runner = SpanRunner(random_checkpoint(architecture, **settings), recipe)
        free_device()  # The stand-in runs on the CPU, even beside a GPU.
        return runner.trainer, runner.windower.cut(make_examples(12, longest=70))

    return load


def bf16():
    return torch.autocast("cpu", torch.bfloat16)


@pytest.mark.parametrize("reach", [None, 1, 4])
def test_unpadded_attention_equals_padded_attention(kernel, device, reach):
    dtype = torch.float32 if device.type == "cpu" else torch.float16
    tolerance = 1e-5 if device.type == "cpu" else 2e-2
    *inputs, upstream = torch.randn(4, 38, 2, 8, generator=torch.Generator().manual_seed(0)).to(device, dtype)
    inputs = [part.requires_grad_() for part in inputs]
    results = []
    for attend in attend_unpadded, attend_together:
        output = attend(*inputs, Packing([5, 1, 23, 9], device), 0.3, 0.0, reach)
        results.append([output, *torch.autograd.grad(output, inputs, upstream)])
    torch.testing.assert_close(*results, rtol=0, atol=tolerance)


@pytest.mark.parametrize("architecture", ["bert", "modernbert"])
def test_unpadded_attention_is_taken_where_it_works_and_keeps_the_recipes_dropout(
    kernel, load_trainer_and_windows, architecture
):
    trainer, windows = load_trainer_and_windows(architecture, dropout=0.1)
    assert gpu.try_unpadded_attention(trainer.network, windows[:3], bf16) is None
    assert trainer.network.attend is attend_unpadded
    kernel.clear()
    trainer.network.train()(windows)
    trainer.network.eval()(windows)
    assert kernel == [0.1, 0.1, 0.0, 0.0]


def test_a_card_without_the_kernel_keeps_padded_attention(load_trainer_and_windows):
    trainer, windows = load_trainer_and_windows()
    trainer.network.attend = attend_together
    assert "_flash_attention_forward" in gpu.try_unpadded_attention(trainer.network, windows[:3], bf16)
    assert trainer.network.attend is attend_together


def test_a_kernel_that_mixes_windows_is_not_taken(load_trainer_and_windows, monkeypatch):
    def mixing(query, key, value, packing, *rest):
        return attend_together(query, key, value, Packing([len(query)], query.device), *rest)

    monkeypatch.setattr(gpu, "attend_unpadded", mixing)
    trainer, windows = load_trainer_and_windows()
    trainer.network.attend = attend_together
    assert "it changed the hidden states by" in gpu.try_unpadded_attention(trainer.network, windows[:3], bf16)
    assert trainer.network.attend is attend_together


@pytest.mark.integration
def test_one_compilation_serves_every_layer_and_length_of_every_cell(kernel, load_trainer_and_windows):
    trainer, windows = load_trainer_and_windows()
    trainer.network.attend = attend_unpadded
    backend = CompileCounterWithBackend("aot_eager")
    torch.compiler.reset()
    assert gpu.try_compiling(trainer.network, windows[:3], bf16, backend) is None
    compiled = backend.frame_count
    for some_windows in windows[3:], windows[:1], windows[4:9]:
        trainer.network.reset()
        with bf16():
            trainer.network.train()(some_windows).logits.sum().backward()
            with torch.no_grad():
                trainer.network.eval()(some_windows)
    assert 0 < backend.frame_count == compiled


def test_a_compiler_that_fails_leaves_the_model_as_it_was(load_trainer_and_windows):
    def broken(graph, inputs):
        raise RuntimeError("no C compiler")

    trainer, windows = load_trainer_and_windows()
    trainer.network.attend = attend_together
    before = trainer.network.eval()(windows).logits
    torch.compiler.reset()
    assert gpu.try_compiling(trainer.network, windows[:3], bf16, broken) == "RuntimeError: no C compiler"
    assert torch.equal(trainer.network.eval()(windows).logits, before)


@pytest.mark.parametrize(
    ("attention_fault", "compiler_fault", "is_disabled", "fallbacks", "compiled"),
    [
        (None, None, "0", {}, True),
        (None, None, "1", {}, False),
        ("too old", None, "0", {"FlashAttention": "too old"}, False),
        (None, "no Triton", "0", {"torch.compile": "no Triton"}, False),
    ],
)
def test_every_cell_records_what_was_left_out_and_why(
    load_trainer_and_windows, monkeypatch, attention_fault, compiler_fault, is_disabled, fallbacks, compiled
):
    trainer, windows = load_trainer_and_windows()
    monkeypatch.setenv("TORCH_COMPILE_DISABLE", is_disabled)
    monkeypatch.setattr(loop, "_FEWEST_PARAMETERS_TO_COMPILE", 0)
    monkeypatch.setattr(gpu, "try_unpadded_attention", lambda *_: attention_fault)
    monkeypatch.setattr(gpu, "try_compiling", lambda *_: compiler_fault)
    trainer._try_gpu_kernels(windows)
    for seed in (0, 1):
        monitor = Monitor("key", lambda _: None)
        with monitor.listening(), trainer.on_device():
            trainer.fit(lambda: SpanObjective(30), windows[:2], seed)
        assert monitor.facts == {"compiled": compiled, "fallbacks": fallbacks}
        assert monitor.notes == [f"It ran without {name}, which is slower ({why})." for name, why in fallbacks.items()]


@pytest.mark.parametrize("attend", [attend_unpadded, attend_together])
@pytest.mark.parametrize("architecture", ["bert", "roberta", "distilbert"])
def test_a_pass_reads_no_value_back_from_the_device(load_trainer_and_windows, architecture, attend):
    trainer, windows = load_trainer_and_windows(architecture, dropout=0.1)
    network = trainer.network.to("meta").train()  # Tensors here have no values, so reading one raises.
    network.attend = attend
    objective = SpanObjective(30)
    losses = objective.loss(network(windows))
    losses.sum().backward()
    assert losses.shape == (len(windows),)
    assert objective.predict(network(windows)).shape == (len(windows), 4)


@needs_flash
def test_the_real_kernel_drops_the_same_weights_in_both_directions():
    zeros = torch.zeros(256, 1, 128, device="cuda", dtype=torch.float16)
    values = torch.eye(128).repeat(2, 1)[:, None].to(zeros).requires_grad_()
    weights = attend_unpadded(zeros, zeros, values, Packing([128, 128], zeros.device), 1.0, 0.25, None)
    weights.backward(values.detach())
    assert (weights == 0).float().mean().item() == pytest.approx(0.25, abs=0.01)
    assert not torch.equal(weights[:128], weights[128:])
    torch.testing.assert_close(values.grad.view(2, 128, 128).mT, weights.view(2, 128, 128))


@needs_flash
def test_a_modern_card_compiles_and_never_waits_inside_a_step(load_trainer_and_windows, monkeypatch):
    monkeypatch.setattr(loop, "_FEWEST_PARAMETERS_TO_COMPILE", 0)
    trainer, windows = load_trainer_and_windows(recipe=replace(RECIPE, precision="bf16"), dropout=0.1)
    do_work = trainer._retry_if_out_of_memory

    def forbid_waiting(work):
        torch.cuda.set_sync_debug_mode("error")
        try:
            return do_work(work)
        finally:
            torch.cuda.set_sync_debug_mode("default")

    with trainer.on_device():
        trainer.fit(lambda: SpanObjective(30), windows, seed=0)
        monkeypatch.setattr(trainer, "_retry_if_out_of_memory", forbid_waiting)
        spans = trainer.predict(trainer.fit(lambda: SpanObjective(30), windows, seed=1), windows)
    assert trainer.network.attend is attend_unpadded
    assert trainer.compiled
    assert spans.isfinite().all()
