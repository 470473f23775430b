"""Question classification, as an objective of the shared trainer."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from safetensors.torch import load_model as load_weights
from safetensors.torch import save_model as save_weights
from torch import Tensor, nn

from subbench.core.example import Example
from subbench.core.recipe import Recipe
from subbench.training.loop import Objective
from subbench.training.network import Batch
from subbench.training.packing import upload
from subbench.training.span_runner import load_trainer
from subbench.training.windows import Window


class ClassObjective(Objective):
    """Cross-entropy on each window's first token. The class is the example's field "label"."""

    def __init__(self, width: int, classes: int) -> None:
        super().__init__()
        self.dropout, self.head = nn.Dropout(0.1), nn.Linear(width, classes)
        nn.init.normal_(self.head.weight, std=0.02)
        nn.init.zeros_(self.head.bias)

    def loss(self, batch: Batch) -> Tensor:
        labels = np.array([window.example.fields["label"] for window in batch.windows], np.int64)
        return nn.functional.cross_entropy(self.predict(batch), upload(labels, batch.hidden.device), reduction="none")

    def predict(self, batch: Batch) -> Tensor:
        """[windows, classes]: logits."""
        logits: Tensor = self.head(self.dropout(batch.hidden[batch.packing.device_bounds[:-1]]))
        return logits.float()


class Classifier:
    """Sorts questions into `classes`, once it has been fitted or loaded."""

    def __init__(self, folder: Path, recipe: Recipe, classes: Sequence[str]) -> None:
        _, self._windower, self._trainer = load_trainer(folder, recipe)
        self._classes = classes
        self._objective = self._new_objective()

    def fit(self, labelled: Sequence[tuple[str, str]], seed: int) -> None:
        examples = [Example("", "", text, fields={"label": self._classes.index(label)}) for text, label in labelled]
        with self._trainer.on_device():
            self._objective = self._trainer.fit(self._new_objective, self._windower.cut(examples), seed)

    def predict(self, questions: Sequence[str]) -> list[str]:
        windows: list[Window] = self._windower.cut([Example("", "", question) for question in questions])
        with self._trainer.on_device():
            logits = self._trainer.predict(self._objective.to(self._trainer.device), windows)
        return [self._classes[index] for index in logits.argmax(1).tolist()]

    def save(self, folder: Path) -> None:
        save_weights(self._modules(), str(folder / "weights.safetensors"))

    def load(self, folder: Path) -> None:
        load_weights(self._modules(), folder / "weights.safetensors")

    def _modules(self) -> nn.Module:
        return nn.ModuleList([self._trainer.network, self._objective])

    def _new_objective(self) -> ClassObjective:
        return ClassObjective(self._trainer.network.model.config.hidden_size, len(self._classes))
