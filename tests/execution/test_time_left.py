"""Only cells that ran as this worker would say how long the rest will take."""

import json

import pytest
from fake_gpus import THREE_CARDS, install_gpu_tools


@pytest.fixture
def has_estimate(study, tmp_path, monkeypatch):
    """Return a function that says whether a dry run gives a time."""
    install_gpu_tools(tmp_path, monkeypatch, nvidia=THREE_CARDS)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    return lambda: "takes one worker" in str(study(seeds=2, dry_run=True))


@pytest.mark.parametrize(
    ("name", "value"), [("OMP_NUM_THREADS", "1"), ("CUDA_VISIBLE_DEVICES", "0"), ("WORLD_SIZE", "2")]
)
def test_cells_from_other_threads_or_devices_give_no_estimate(study, has_estimate, monkeypatch, name, value):
    study()
    assert has_estimate()
    monkeypatch.setenv(name, value)
    assert not has_estimate()


def test_cells_from_another_machine_give_no_estimate(study, has_estimate, monkeypatch):
    study()
    monkeypatch.setattr("platform.node", lambda: "another-machine")
    assert not has_estimate()


def test_cells_that_name_no_machine_give_no_estimate(study, has_estimate, tmp_path):
    study()
    for file in (tmp_path / "store").glob("cells/*/cell.json"):
        details = json.loads(file.read_text())
        del details["machine"]
        file.write_text(json.dumps(details))
    assert not has_estimate()


def test_cells_from_a_card_of_the_same_kind_give_an_estimate(study, has_estimate, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "2")
    study()
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0,1")
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert has_estimate()
