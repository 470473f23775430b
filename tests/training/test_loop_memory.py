"""The trainer uploads a test set once, and survives a device that runs out of memory."""

import pytest
import torch

from subbench import Recipe, SubbenchError
from subbench.training import Row, SpanObjective, SpanRunner

RECIPE = Recipe(epochs=1, batch_size=6, learning_rate=1e-3, max_length=64, stride=16, precision="fp32")


@pytest.fixture
def runner(random_checkpoint):
    return SpanRunner(random_checkpoint(), RECIPE)


@pytest.fixture
def windows(runner, make_examples):
    return runner.windower.cut(make_examples(12, longest=70))


class Cramped(SpanObjective):
    """Runs out of memory on a pass of over `room` tokens, and once more midway through a step."""

    def __init__(self, room):
        super().__init__(30)
        self.room = room
        self.passes_that_fit = 0

    def check_memory(self, batch):
        if len(batch.logits) > self.room:
            raise torch.OutOfMemoryError
        self.passes_that_fit += 1
        if self.passes_that_fit == 2:
            raise torch.OutOfMemoryError

    def loss(self, batch):
        self.check_memory(batch)
        return super().loss(batch)

    def predict(self, batch):
        self.check_memory(batch)
        return super().predict(batch)


def test_the_test_set_goes_to_the_device_once(runner, windows, monkeypatch):
    uploaded_counts = []
    upload = Row.of

    def count_and_upload(row_windows, device):
        uploaded_counts.append(len(row_windows))
        return upload(row_windows, device)

    monkeypatch.setattr(Row, "of", count_and_upload)
    trainer = runner.trainer
    with trainer.on_device():
        first = trainer.predict(SpanObjective(30), windows)
        again = trainer.predict(SpanObjective(30), windows)
        fewer = trainer.predict(SpanObjective(30), windows[:2])
    assert uploaded_counts == [len(windows), 2]
    assert torch.equal(first, again)
    torch.testing.assert_close(fewer, first[:2])


def test_running_out_of_memory_halves_the_pass_and_changes_no_step(runner, windows):
    trainer = runner.trainer
    sizes_after_training = []

    def train_and_predict(make_objective):
        with trainer.on_device():
            objective = trainer.fit(make_objective, windows, seed=0)
            sizes_after_training.append(trainer.tokens)
            trainer.tokens = 4096  # Prediction is to run out of memory too.
            spans = trainer.predict(objective, windows)
        return trainer.network.model.bert.encoder.layer[0].output.dense.weight.clone(), spans[:, 1:3]

    expected = train_and_predict(lambda: SpanObjective(30))
    cramped = train_and_predict(lambda: Cramped(150))
    assert sizes_after_training[0] > 150 > sizes_after_training[1]
    torch.testing.assert_close(cramped, expected, rtol=0, atol=1e-5)


def test_a_window_that_fits_no_memory_gives_a_clear_error(runner, windows):
    with pytest.raises(SubbenchError, match="can't hold even one window"), runner.trainer.on_device():
        runner.trainer.fit(lambda: Cramped(0), windows, seed=0)
