"""The trainer takes the steps of a plain training loop."""

import weakref
from dataclasses import replace

import pytest
import torch
from torch import nn
from torch.optim.optimizer import register_optimizer_step_post_hook
from transformers import AutoModelForQuestionAnswering

from subbench import Recipe, SubbenchError
from subbench.core.garbage_collection import collector_paused
from subbench.training import Objective, SpanObjective, SpanRunner
from subbench.training.batches import draw_optimizer_steps

RECIPE = Recipe(epochs=2, batch_size=4, learning_rate=1e-3, max_length=64, stride=16, precision="fp32")


def weights(model):
    # Some biases shift every logit alike. Their gradient is rounding noise, which Adam scales up to a step.
    return torch.cat([value.cpu().flatten() for name, value in model.state_dict().items() if "bias" not in name])


def fit(trainer, windows, objective=lambda: SpanObjective(30), seed=0):
    with trainer.on_device():
        return trainer.fit(objective, windows, seed)


@pytest.mark.parametrize(
    ("architecture", "layout", "tokens"),
    [("bert", "packed", 2048), ("bert", "packed", 50), ("deberta-v2", "padded", 50)],
)
def test_steps_equal_those_of_a_plain_loop(
    random_checkpoint, make_examples, stock_forward, monkeypatch, architecture, layout, tokens
):
    monkeypatch.setenv("ACCELERATE_GRADIENT_ACCUMULATION_STEPS", "64")  # The recipe alone decides a step.
    folder = random_checkpoint(architecture)
    runner = SpanRunner(folder, RECIPE)
    runner.trainer.tokens = tokens
    model = runner.trainer.network.model
    windows = runner.windower.cut(make_examples(10))
    stock = AutoModelForQuestionAnswering.from_pretrained(folder)

    def objective():  # Called once the new head is drawn.
        stock.qa_outputs.load_state_dict(model.qa_outputs.state_dict())
        return SpanObjective(30)

    fit(runner.trainer, windows, objective, seed=3)

    before = weights(stock)
    optimizer = torch.optim.AdamW(stock.parameters(), 1e-3, weight_decay=0)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1.0, 0.0, total_iters=6)
    norms = []
    for step in draw_optimizer_steps(10, 4, 2, seed=3):
        torch.stack([stock_forward(stock, windows[index]).loss for index in step]).mean().backward()
        norms.append(nn.utils.clip_grad_norm_(stock.parameters(), 1.0))
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
    assert runner.trainer.network.layout == layout
    assert max(norms) > 1
    assert (weights(model) - weights(stock)).norm() < 3e-4 * (weights(stock) - before).norm()


class LongOrShort(Objective):
    def __init__(self):
        super().__init__()
        self.head = nn.Linear(32, 1)

    def loss(self, batch):
        is_long = torch.tensor([len(window) > 25 for window in batch.windows], device=batch.hidden.device)
        return nn.functional.binary_cross_entropy_with_logits(self.predict(batch), is_long.float(), reduction="none")

    def predict(self, batch):
        last_tokens = [end - 1 for end in batch.packing.bounds[1:]]
        return self.head(batch.hidden[last_tokens])[:, 0]


def test_an_objective_has_its_own_parameters_seeded_and_trained(random_checkpoint, make_examples):
    runner = SpanRunner(random_checkpoint(), replace(RECIPE, epochs=10, learning_rate=1e-2))
    trainer = runner.trainer
    windows = runner.windower.cut(make_examples(12))
    first, again, other = (fit(trainer, [], LongOrShort, seed).head.weight for seed in (0, 0, 1))
    trained = fit(trainer, windows, LongOrShort)
    assert first.tolist() == again.tolist() != other.tolist()
    assert trained.head.weight.tolist() != first.tolist()
    with trainer.on_device():
        assert (trainer.predict(trained, windows) > 0).tolist() == [len(window) > 25 for window in windows]


@pytest.mark.parametrize("bad_step", [0, 4])
def test_a_nan_loss_gives_a_clear_error(random_checkpoint, make_examples, bad_step):
    factors = iter([1.0] * bad_step + [torch.nan] + [1.0] * 6)

    class Diverging(SpanObjective):
        def loss(self, batch):
            return super().loss(batch) * next(factors)

    runner = SpanRunner(random_checkpoint(), RECIPE)
    with pytest.raises(SubbenchError, match=r"loss became NaN or infinite. Lower --learning-rate"):
        fit(runner.trainer, runner.windower.cut(make_examples(10)), lambda: Diverging(30))


def test_a_cell_frees_its_optimizer_without_the_cycle_collector(random_checkpoint, make_examples):
    runner = SpanRunner(random_checkpoint(), RECIPE)
    optimizers = []

    def remember(optimizer, *_):
        optimizers.append(weakref.ref(optimizer))

    with register_optimizer_step_post_hook(remember), collector_paused():
        fit(runner.trainer, runner.windower.cut(make_examples(4)))
        assert {optimizer() for optimizer in optimizers} == {None}
