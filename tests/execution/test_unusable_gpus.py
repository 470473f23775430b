"""A study stops before training if the machine has a GPU that torch can't use."""

import warnings
from dataclasses import dataclass
from typing import ClassVar

import pytest
import torch
from fake_gpus import THREE_AMD_CARDS, install_gpu_tools
from fakes import RUNS, Parrot

import subbench
from subbench import SubbenchError
from subbench.training import Trainer
from subbench.training.gpu_check import check_gpus_are_usable

V100 = "GPU 0: Tesla V100 (UUID: GPU-0a-ff)\n"
CUDA_13 = ["sm_75", "sm_80", "sm_90a", "sm_100", "sm_120", "compute_120"]


@dataclass(frozen=True)
class UsesTheTrainer(Parrot):
    data_parallel: ClassVar = True


@dataclass(frozen=True)
class Elsewhere:
    """Stands in for a cluster, whose workers have other hardware than its driver."""

    name: str = "elsewhere"

    def map(self, tasks, data, watch):
        return (subbench.Worker().run(task, data) for task in tasks)


@pytest.fixture
def cpu_build(monkeypatch):
    monkeypatch.setattr(torch.version, "cuda", None)
    monkeypatch.setattr(torch.version, "hip", None)


@pytest.fixture
def card(tmp_path, monkeypatch, cpu_build):
    install_gpu_tools(tmp_path, monkeypatch, nvidia=V100)


@pytest.mark.parametrize("workers", [1, 2])
def test_a_cpu_build_stops_the_study_with_the_cause_and_the_cure(card, study, tmp_path, workers):
    RUNS.clear()
    message = r"^torch .* this machine's Tesla V100. It was built without CUDA. Install .* CUDA_VISIBLE_DEVICES= "
    with pytest.raises(SubbenchError, match=message):
        study(model=UsesTheTrainer(), workers=workers)
    assert not RUNS
    assert not list((tmp_path / "store").glob("cells/*"))


def test_the_cpu_can_be_asked_for(card, study, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    assert study(model=UsesTheTrainer()).rows


def test_a_dry_run_a_clusters_driver_and_a_model_without_torch_are_not_stopped(card, study):
    assert "3 to train" in str(study(model=UsesTheTrainer(), dry_run=True))
    assert study(model=UsesTheTrainer(), executor=Elsewhere()).rows
    assert study(model=Parrot()).rows


def test_a_clusters_worker_refuses_for_itself(card):
    with pytest.raises(SubbenchError, match="built without CUDA"):
        Trainer(network=None, recipe=subbench.Recipe())


def test_a_gpu_that_is_named_but_not_there_stops_nothing(tmp_path, monkeypatch, cpu_build, study):
    install_gpu_tools(tmp_path, monkeypatch)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0")
    assert study(model=UsesTheTrainer()).rows


def test_a_cuda_build_cannot_use_an_amd_card(tmp_path, monkeypatch, cpu_build):
    install_gpu_tools(tmp_path, monkeypatch, amd=THREE_AMD_CARDS)
    monkeypatch.setattr(torch.version, "cuda", "13.0")
    with pytest.raises(SubbenchError, match="AMD Instinct MI300X. It was built without ROCm"):
        check_gpus_are_usable()


def test_an_old_driver_is_named(card, monkeypatch):
    def is_available():
        warnings.warn("The NVIDIA driver on your system is too old (found version 11040). Please update", stacklevel=1)
        return False

    monkeypatch.setattr(torch.version, "cuda", "13.0")
    monkeypatch.setattr(torch.cuda, "is_available", is_available)
    with pytest.raises(SubbenchError, match=r"CUDA 13.0 finds no device \(.*too old.*11040\)\). Update the driver"):
        check_gpus_are_usable()


@pytest.mark.parametrize(
    ("architectures", "usable", "unusable"),
    [(CUDA_13, [(7, 5), (8, 6), (9, 0), (13, 0)], (7, 0)), (["sm_70", "sm_90"], [(7, 0), (7, 5)], (12, 0))],
)
def test_a_card_that_the_build_has_no_kernels_for_is_named(card, monkeypatch, architectures, usable, unusable):
    capabilities = list(usable)
    monkeypatch.setattr(torch.version, "cuda", "13.0")
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "get_arch_list", lambda: architectures)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: len(capabilities))
    monkeypatch.setattr(torch.cuda, "get_device_capability", capabilities.__getitem__)
    check_gpus_are_usable()
    capabilities.append(unusable)
    with pytest.raises(SubbenchError, match=f"no kernels for compute capability {unusable[0]}.0, only for sm_7"):
        check_gpus_are_usable()
