"""The floor: what a model's matrix products would take on the real tokens, at the machine's peak rate."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import torch

from subbench import Example, Recipe, monitor
from subbench.builtin.models.encoder import Encoder
from subbench.training import Windower, loading
from subbench.training.hardware import DTYPES, actual_precision, device_name, plain_accelerator


@dataclass(frozen=True)
class Floor(Encoder):
    def load(self) -> "FloorRunner":
        return FloorRunner(self.checkpoint.folder(), self.over(Recipe()))


class FloorRunner:
    """Computes nothing, and records the seconds that its products would have taken."""

    def __init__(self, folder: Path, recipe: Recipe) -> None:
        self.recipe = recipe
        self.windower = Windower(loading.load_tokenizer(folder), recipe.max_length, recipe.stride)
        self.encoder = loading.load_model(folder, recipe.max_length)[0].base_model
        device = plain_accelerator().device
        precision = actual_precision(recipe.precision, device)
        self.peak = peak_rate(device, DTYPES[precision])
        self.hardware = (
            f"{device_name(device)}, {torch.get_num_threads()} threads, {precision}, torch {torch.__version__}"
        )

    def run(self, sample: Sequence[Example], test: Sequence[Example], seed: int) -> list[str]:
        training = 3 * self.recipe.epochs * self.operations(sample)  # A backward pass is two forward ones.
        seconds = {"training": training / self.peak, "predicting": self.operations(test) / self.peak}
        monitor.record(floor=seconds, gigaflops=self.peak / 1e9, hardware=self.hardware)
        return [example.context[:1] for example in test]

    def operations(self, examples: Sequence[Example]) -> int:
        """In a forward pass: two for each weight and token, and attention's two products."""
        weights = sum(layer.weight.numel() for layer in self.encoder.modules() if isinstance(layer, torch.nn.Linear))
        width = self.encoder.config.hidden_size * self.encoder.config.num_hidden_layers
        return sum(2 * weights * len(window) + 4 * width * len(window) ** 2 for window in self.windower.cut(examples))


def peak_rate(device: torch.device, dtype: torch.dtype) -> float:
    """Operations a second: the best that any of a few large products reaches."""
    best = 0.0
    for size in (768, 1024, 1536) if device.type == "cpu" else (4096, 8192):
        values, weight = (torch.randn(rows, size).to(device, dtype) for rows in (3 * size, size))
        for _ in range(20):
            start = time.perf_counter()
            (values @ weight.T)[0, 0].item()
            best = max(best, 6 * size**3 / (time.perf_counter() - start))
    return best
