"""Classifies questions, with the shared trainer."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import safetensors.torch
from torch import Tensor, nn

from subbench.core.example import Example
from subbench.core.recipe import Recipe
from subbench.execution.device_holder import free_device
from subbench.training.build_trainer import load_trainer
from subbench.training.loading import load_tokenizer
from subbench.training.network import Batch
from subbench.training.objective_interface import Objective
from subbench.training.packing import upload
from subbench.training.windows import Windower

_WEIGHTS_FILE = "weights.safetensors"


class ClassObjective(Objective):
    """Cross-entropy on each window's first token. The number of the right class is the example's field "label"."""

    def __init__(self, hidden_size: int, class_count: int) -> None:
        super().__init__()
        self.dropout = nn.Dropout(0.1)
        self.head = nn.Linear(hidden_size, class_count)
        nn.init.normal_(self.head.weight, std=0.02)
        nn.init.zeros_(self.head.bias)

    def loss(self, batch: Batch) -> Tensor:
        labels = np.array([window.example.fields["label"] for window in batch.windows], np.int64)
        return nn.functional.cross_entropy(self.predict(batch), upload(labels, batch.hidden.device), reduction="none")

    def predict(self, batch: Batch) -> Tensor:
        """Return the logits, in the shape [windows, classes]."""
        first_tokens = batch.hidden[batch.packing.device_bounds[:-1]]
        logits: Tensor = self.head(self.dropout(first_tokens))
        return logits.float()


class Classifier:
    """Sorts questions into `classes`, once it has been fitted or loaded.

    It runs while a study is planned, and frees the device after each call, since workers will need that.
    """

    def __init__(self, folder: Path, recipe: Recipe, classes: Sequence[str]) -> None:
        tokenizer = load_tokenizer(folder)
        self._trainer = load_trainer(folder, tokenizer, recipe, is_brief=True)
        free_device()
        self._windower = Windower(tokenizer, recipe.max_length, recipe.stride)
        self._classes = classes
        self._objective = self._build_objective()

    def fit(self, labelled_questions: Sequence[tuple[str, str]], seed: int) -> None:
        """Train on pairs of a question and its class."""
        examples = [
            Example(id="", context="", question=question, fields={"label": self._classes.index(label)})
            for question, label in labelled_questions
        ]
        windows = self._windower.cut(examples)
        with self._trainer.on_device():
            self._objective = self._trainer.fit(self._build_objective, windows, seed)
        free_device()

    def predict(self, questions: Sequence[str]) -> list[str]:
        """Return the class of each question."""
        windows = self._windower.cut([Example(id="", context="", question=question) for question in questions])
        with self._trainer.on_device():
            logits = self._trainer.predict(self._objective.to(self._trainer.device), windows)
        free_device()
        return [self._classes[index] for index in logits.argmax(1).tolist()]

    def save(self, folder: Path) -> None:
        safetensors.torch.save_model(self._trained_modules, str(folder / _WEIGHTS_FILE))

    def load(self, folder: Path) -> None:
        safetensors.torch.load_model(self._trained_modules, folder / _WEIGHTS_FILE)

    @property
    def _trained_modules(self) -> nn.Module:
        return nn.ModuleList([self._trainer.network, self._objective])

    def _build_objective(self) -> ClassObjective:
        return ClassObjective(self._trainer.network.model.config.hidden_size, len(self._classes))
