"""Between cells a GPU does not wait, and what a cell fell back from is said once."""

import json
from dataclasses import dataclass
from typing import ClassVar

import pytest
from fake_gpus import THREE_CARDS, install_gpu_tools
from fakes import Parrot

from subbench import monitor
from subbench.execution.device_holder import free_device, hold_device


@dataclass(frozen=True)
class LooksAhead(Parrot):
    data_parallel: ClassVar = True

    def load(self):
        return ExpectingRunner()


class ExpectingRunner:
    def __init__(self):
        self.expected = []

    def expect_sample(self, sample):
        self.expected.append(list(sample))

    def run(self, sample, test, seed):
        monitor.record(was_expected=list(sample) in self.expected)
        return [example.context[:1] for example in test]


@pytest.mark.parametrize(("selection", "fewest", "most"), [("", 0, 0), ("0", 8, 8), ("0,1", 6, 7)])
def test_with_a_gpu_each_worker_is_told_its_next_sample(study, tmp_path, monkeypatch, selection, fewest, most):
    install_gpu_tools(tmp_path, monkeypatch, nvidia=THREE_CARDS)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", selection)
    monkeypatch.setattr("subbench.training.gpu_check.check_gpus_are_usable", lambda: None)
    study(model=LooksAhead(), seeds=3)
    cells = [json.loads(file.read_text()) for file in (tmp_path / "store").glob("cells/*/cell.json")]
    assert len(cells) == 9
    assert fewest <= sum(cell["was_expected"] for cell in cells) <= most


def test_models_that_take_turns_are_each_told_their_own_samples(study, tmp_path, monkeypatch):
    install_gpu_tools(tmp_path, monkeypatch, nvidia=THREE_CARDS)
    monkeypatch.setattr("subbench.training.gpu_check.check_gpus_are_usable", lambda: None)
    study(model=[LooksAhead("one"), LooksAhead("two")], workers=1)
    cells = [json.loads(file.read_text()) for file in (tmp_path / "store").glob("cells/*/cell.json")]
    assert sorted(cell["was_expected"] for cell in cells) == [False] * 2 + [True] * 4


EVENTS = []


@dataclass(frozen=True)
class HoldsTheDevice(Parrot):
    def run(self, sample, test, seed):
        hold_device(self.leave)
        EVENTS.append("trains")
        monitor.note("It ran without FlashAttention.")
        return super().run(sample, test, seed)

    def leave(self):
        EVENTS.append("leaves")


def test_a_model_leaves_the_device_only_for_another_and_its_note_is_shown_once(study):
    EVENTS.clear()
    results = study(model=HoldsTheDevice("holder"), control=False)
    assert EVENTS == ["trains", "trains"]
    assert str(results).count("FlashAttention") == 1
    free_device()
    EVENTS.clear()
    study(model=[HoldsTheDevice("second"), Parrot()], control=False)
    assert EVENTS == ["trains", "leaves", "trains", "leaves"]
