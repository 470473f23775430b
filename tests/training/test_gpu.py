"""The GPU path. Without a GPU, plain attention on the CPU stands in for the FlashAttention kernel."""

from dataclasses import replace

import pytest
import torch
from torch._dynamo.testing import CompileCounterWithBackend

from subbench.core.errors import SubbenchError
from subbench.core.recipe import Recipe
from subbench.training import SpanObjective, SpanRunner, loop
from subbench.training.kernels import gpu
from subbench.training.kernels.attention import attend_together, attend_unpadded
from subbench.training.packing import Packing, Row

RECIPE = Recipe(epochs=1, batch_size=6, learning_rate=1e-3, max_length=64, stride=16, precision="fp32")
needs_flash = pytest.mark.skipif(
    not torch.cuda.is_available() or torch.cuda.get_device_capability() < (8, 0), reason="needs an Ampere GPU or later"
)


def weights_of(query, key, bounds, scale, left, right):
    """As FlashAttention's README has it: query i sees the keys from i - left to i + right, both included."""
    position = torch.arange(len(query))
    window, ahead = torch.bucketize(position, bounds, right=True), position - position[:, None]
    seen = (window == window[:, None]) & (True if left is None else (ahead >= -left) & (ahead <= right))
    scores = torch.einsum("ihd,jhd->hij", query.float(), key.float()) * scale
    return scores.masked_fill(~seen, -torch.inf).softmax(-1)


@pytest.fixture
def kernel():
    """Stands in under torch's own schema and derivative. Gives the dropout rates that it was asked for."""
    rates = []

    def forward(q, k, v, bounds, _, widest, __, rate, causal, debug, scale=None, **sides):
        assert (q.dtype, k.dtype, bounds.dtype, causal) == (v.dtype, v.dtype, torch.int32, False)
        assert widest >= bounds.diff().max()
        rates.append(rate)
        weights = weights_of(q, k, bounds, scale, sides.get("window_size_left"), sides.get("window_size_right"))
        output = torch.empty_like(q).copy_(torch.einsum("hij,jhd->ihd", weights, v.float()))
        state, unused = torch.zeros(2, dtype=torch.uint64), torch.zeros((), dtype=torch.uint64)
        return output, torch.zeros(q.shape[1], len(q)), state, unused, q.new_empty(0)

    def backward(upstream, q, k, v, output, sums, bounds, *_, scale=None, **sides):
        weights = weights_of(q, k, bounds, scale, sides.get("window_size_left"), sides.get("window_size_right"))
        of_weights = torch.einsum("ihd,jhd->hij", upstream.float(), v.float())
        of_scores = scale * weights * (of_weights - (weights * of_weights).sum(-1, keepdim=True))
        products = [("hij,jhd->ihd", of_scores, k), ("hij,ihd->jhd", of_scores, q), ("hij,ihd->jhd", weights, upstream)]
        return tuple(torch.empty_like(v).copy_(torch.einsum(how, one, other.float())) for how, one, other in products)

    with torch.library._scoped_library("aten", "IMPL") as library:
        library.impl("_flash_attention_forward", forward, "CPU")
        library.impl("_flash_attention_backward", backward, "CPU")
        yield rates


@pytest.fixture
def loaded(random_checkpoint, make_examples):
    def load(architecture="bert", recipe=RECIPE, **settings):
        runner = SpanRunner(random_checkpoint(architecture, **settings), recipe)
        return runner.trainer, runner.windower.cut(make_examples(12, longest=70))

    return load


def bf16():
    return torch.autocast("cpu", torch.bfloat16)


@pytest.mark.parametrize("reach", [None, 1, 4])
def test_unpadded_attention_equals_padded_attention(kernel, device, reach):
    dtype, tolerance = (torch.float32, 1e-5) if device.type == "cpu" else (torch.float16, 2e-2)
    *inputs, upstream = torch.randn(4, 38, 2, 8, generator=torch.Generator().manual_seed(0)).to(device, dtype)
    inputs, results = [part.requires_grad_() for part in inputs], []
    for attend in attend_unpadded, attend_together:
        output = attend(*inputs, Packing([5, 1, 23, 9], device), 0.3, 0.0, reach)
        results.append([output, *torch.autograd.grad(output, inputs, upstream)])
    torch.testing.assert_close(*results, rtol=0, atol=tolerance)


@pytest.mark.parametrize("architecture", ["bert", "modernbert"])
def test_unpadded_attention_is_taken_where_it_works_and_keeps_the_recipes_dropout(kernel, loaded, architecture):
    trainer, windows = loaded(architecture, dropout=0.1)
    gpu.try_unpadded_attention(trainer.network, windows[:3], bf16)
    assert trainer.network.attend is attend_unpadded
    kernel.clear()
    trainer.network.train()(windows)
    trainer.network.eval()(windows)
    assert kernel == [0.1, 0.1, 0.0, 0.0]


def test_a_card_without_the_kernel_keeps_padded_attention(loaded):
    trainer, windows = loaded()
    trainer.network.attend = attend_together
    gpu.try_unpadded_attention(trainer.network, windows[:3], bf16)
    assert trainer.network.attend is attend_together


def test_a_kernel_that_mixes_windows_is_not_taken(loaded, monkeypatch):
    def mixing(query, key, value, packing, *rest):
        return attend_together(query, key, value, Packing([len(query)], query.device), *rest)

    monkeypatch.setattr(gpu, "attend_unpadded", mixing)
    trainer, windows = loaded()
    trainer.network.attend = attend_together
    gpu.try_unpadded_attention(trainer.network, windows[:3], bf16)
    assert trainer.network.attend is attend_together


def test_one_compilation_serves_every_layer_and_length_of_every_cell(kernel, loaded):
    trainer, windows = loaded()
    trainer.network.attend, backend = attend_unpadded, CompileCounterWithBackend("aot_eager")
    torch.compiler.reset()
    assert gpu.try_compiling(trainer.network, windows[:3], bf16, backend)
    compiled = backend.frame_count
    for chosen in windows[3:], windows[:1], windows[4:9]:
        trainer.network.reset()
        with bf16():
            trainer.network.train()(chosen).logits.sum().backward()
            with torch.no_grad():
                trainer.network.eval()(chosen)
    assert 0 < backend.frame_count == compiled


def test_a_compiler_that_fails_leaves_the_model_as_it_was(loaded):
    def broken(graph, inputs):
        raise RuntimeError("no C compiler")

    trainer, windows = loaded()
    before = trainer.network.eval()(windows).logits
    torch.compiler.reset()
    assert not gpu.try_compiling(trainer.network, windows[:3], bf16, broken)
    assert torch.equal(trainer.network.eval()(windows).logits, before)


@pytest.mark.parametrize("attend", [attend_unpadded, attend_together])
@pytest.mark.parametrize("architecture", ["bert", "roberta", "distilbert"])
def test_a_pass_reads_no_value_back_from_the_device(loaded, architecture, attend):
    trainer, windows = loaded(architecture, dropout=0.1)
    network = trainer.network.to("meta").train()  # Tensors here have no values, so reading one raises.
    network.attend, objective = attend, SpanObjective(30)
    losses = objective.loss(network(windows))
    losses.sum().backward()
    assert (losses.shape, objective.predict(network(windows)).shape) == ((len(windows),), (len(windows), 4))


def test_the_test_set_goes_to_the_device_once(loaded, monkeypatch):
    trainer, windows = loaded()
    uploads, upload = [], Row.of
    monkeypatch.setattr(Row, "of", lambda chosen, device: uploads.append(len(chosen)) or upload(chosen, device))
    with trainer.on_device():
        first, again, fewer = (trainer.predict(SpanObjective(30), chosen) for chosen in (windows, windows, windows[:2]))
    assert uploads == [len(windows), 2]
    assert torch.equal(first, again)
    torch.testing.assert_close(fewer, first[:2])


class Cramped(SpanObjective):
    """Runs out of memory on a pass of over `room` tokens, and once more midway through a step."""

    def __init__(self, room):
        super().__init__(30)
        self.room, self.passes = room, 0

    def check(self, batch):
        fits = len(batch.logits) <= self.room
        self.passes += fits
        if not fits or self.passes == 2:
            raise torch.OutOfMemoryError
        return batch

    def loss(self, batch):
        return super().loss(self.check(batch))

    def predict(self, batch):
        return super().predict(self.check(batch))


def test_running_out_of_memory_halves_the_pass_and_changes_no_step(loaded):
    outcomes = []
    for objective in (lambda: SpanObjective(30)), (lambda: Cramped(150)):
        trainer, windows = loaded()
        with trainer.on_device():
            trained = trainer.fit(objective, windows, seed=0)
            halved, trainer.tokens = trainer.tokens, 4096
            spans = trainer.predict(trained, windows)
        outcomes.append((trainer.network.model.bert.encoder.layer[0].output.dense.weight, spans[:, 1:3]))
    assert halved < 150
    torch.testing.assert_close(*outcomes, rtol=0, atol=1e-5)


def test_a_window_that_fits_no_memory_gives_a_clear_error(loaded):
    trainer, windows = loaded()
    with pytest.raises(SubbenchError, match="can't hold even one window"), trainer.on_device():
        trainer.fit(lambda: Cramped(0), windows, seed=0)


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
def test_a_modern_card_compiles_and_never_waits_inside_a_step(loaded, monkeypatch):
    monkeypatch.setattr(loop, "_WORTH_COMPILING", 0)
    trainer, windows = loaded(recipe=replace(RECIPE, precision="bf16"), dropout=0.1)
    passes = trainer._in_memory

    def strictly(work):
        torch.cuda.set_sync_debug_mode("error")
        try:
            return passes(work)
        finally:
            torch.cuda.set_sync_debug_mode("default")

    with trainer.on_device():
        trainer.fit(lambda: SpanObjective(30), windows, seed=0)
        monkeypatch.setattr(trainer, "_in_memory", strictly)
        spans = trainer.predict(trainer.fit(lambda: SpanObjective(30), windows, seed=1), windows)
    assert (trainer.network.attend, trainer.compiled) == (attend_unpadded, True)
    assert spans.isfinite().all()
