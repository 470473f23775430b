"""The GPUs are found from their makers' tools, and the usual variables choose among them."""

import pytest
from fake_gpus import ONE_SPLIT_CARD_OF_THREE, THREE_AMD_CARDS, THREE_CARDS, install_gpu_tools

from subbench.execution.gpus import visible_gpus


@pytest.mark.parametrize(
    ("listing", "selection", "expected"),
    [
        (THREE_CARDS, None, ["GPU-0a-ff", "GPU-1a-ff", "GPU-2a-ff"]),
        (THREE_CARDS, "2,0", ["2", "0"]),
        (THREE_CARDS, "", []),
        (THREE_CARDS, "-1", []),
        (THREE_CARDS, "1,5,0", ["1"]),
        (THREE_CARDS, "GPU-2a", ["GPU-2a"]),
        (ONE_SPLIT_CARD_OF_THREE, None, ["MIG-0b-ff", "MIG-0c-ff", "GPU-1a-ff", "GPU-2a-ff"]),
        (ONE_SPLIT_CARD_OF_THREE, "1,2", ["GPU-1a-ff", "GPU-2a-ff"]),
        (ONE_SPLIT_CARD_OF_THREE, "0", ["MIG-0b-ff", "MIG-0c-ff"]),
        (ONE_SPLIT_CARD_OF_THREE, "MIG-0c-ff, GPU-1a", ["MIG-0c-ff", "GPU-1a-ff"]),
        (ONE_SPLIT_CARD_OF_THREE, "MIG-GPU-0a-ff/1/0", ["MIG-GPU-0a-ff/1/0"]),
        ("NVIDIA-SMI has failed\n", None, []),
        ("", "3,GPU-1,none,0", ["3", "GPU-1"]),
    ],
)
def test_cuda_visible_devices_chooses_among_cards_and_slices(tmp_path, monkeypatch, listing, selection, expected):
    install_gpu_tools(tmp_path, monkeypatch, nvidia=listing)
    if selection is not None:
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", selection)
    assert [gpu.environment for gpu in visible_gpus()] == [{"CUDA_VISIBLE_DEVICES": name} for name in expected]


@pytest.mark.parametrize(
    ("selections", "expected"),
    [
        ({}, "012"),
        ({"CUDA": "2,0"}, "20"),
        ({"CUDA": ""}, ""),
        ({"CUDA": "0", "HIP": "1,2"}, "12"),
        ({"HIP": "1,7,0"}, "1"),
        ({"ROCR": "1,2"}, "01"),
        ({"ROCR": "GPU-4b2c", "HIP": "0,1"}, "0"),
    ],
)
def test_rocm_cards_are_found(tmp_path, monkeypatch, selections, expected):
    install_gpu_tools(tmp_path, monkeypatch, amd=THREE_AMD_CARDS)
    for maker, selection in selections.items():
        monkeypatch.setenv(f"{maker}_VISIBLE_DEVICES", selection)
    gpus = visible_gpus()
    assert [gpu.environment for gpu in gpus] == [
        {"CUDA_VISIBLE_DEVICES": n, "HIP_VISIBLE_DEVICES": n} for n in expected
    ]
    assert all(gpu.model == "AMD Instinct MI300X" for gpu in gpus)
