"""Computes the floor: what a model's matrix products would take on the real tokens, at the machine's peak rate."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import torch

from subbench import Encoder, Example, Recipe, monitor
from subbench.training import DTYPES, Windower, actual_precision, device_name, load_tokenizer, plain_accelerator
from subbench.training.loading import load_model


@dataclass(frozen=True)
class Floor(Encoder):
    def load(self) -> "FloorRunner":
        return FloorRunner(self.checkpoint.folder(), self.recipe)


class FloorRunner:
    """Computes nothing, and records the seconds that its products would have taken."""

    def __init__(self, folder: Path, recipe: Recipe) -> None:
        self.recipe = recipe
        self.windower = Windower(load_tokenizer(folder), recipe.max_length, recipe.stride)
        model, _ = load_model(folder, recipe.max_length)
        self.encoder = model.base_model
        self.device = plain_accelerator().device
        self.precision = actual_precision(recipe.precision, self.device)

    def run(self, sample: Sequence[Example], test: Sequence[Example], seed: int) -> list[str]:
        peak_rate = measure_peak_rate(self.device, DTYPES[self.precision])
        # A backward pass costs as much as two forward ones.
        training_operations = 3 * self.recipe.epochs * self.count_operations(sample)
        seconds = {"training": training_operations / peak_rate, "predicting": self.count_operations(test) / peak_rate}
        threads = torch.get_num_threads()
        hardware = f"{device_name(self.device)}, {threads} threads, {self.precision}, torch {torch.__version__}"
        monitor.record(floor=seconds, gigaflops=peak_rate / 1e9, hardware=hardware)
        return [example.context[:1] for example in test]

    def count_operations(self, examples: Sequence[Example]) -> int:
        """Count those of a forward pass: two for each weight and token, and attention's two products."""
        weights = sum(layer.weight.numel() for layer in self.encoder.modules() if isinstance(layer, torch.nn.Linear))
        hidden_units = self.encoder.config.hidden_size * self.encoder.config.num_hidden_layers
        lengths = [len(window) for window in self.windower.cut(examples)]
        return sum(2 * weights * length + 4 * hidden_units * length**2 for length in lengths)


def measure_peak_rate(device: torch.device, dtype: torch.dtype) -> float:
    """Return the most operations a second that any of a few large products reaches."""
    sizes = (768, 1024, 1536) if device.type == "cpu" else (4096, 8192)
    best_rate = 0.0
    for size in sizes:
        inputs = torch.randn(3 * size, size).to(device, dtype)
        weight = torch.randn(size, size).to(device, dtype)
        operations = 2 * inputs.numel() * size
        for _ in range(20):
            start = time.perf_counter()
            (inputs @ weight.T)[0, 0].item()  # Reading a value waits for a GPU to finish.
            best_rate = max(best_rate, operations / (time.perf_counter() - start))
    return best_rate
