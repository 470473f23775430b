"""Builds a trainer from a checkpoint folder."""

from pathlib import Path
from typing import Any

from subbench.core.example import Example
from subbench.core.recipe import Recipe
from subbench.training.loading import load_model
from subbench.training.loop import Trainer
from subbench.training.network import Network
from subbench.training.windows import Window, Windower


def load_trainer(
    folder: Path, tokenizer: Any, recipe: Recipe, trusted: bool = False, is_brief: bool = False
) -> Trainer:
    """Return a trainer for the checkpoint, with the fastest layout and precision that it can run in."""
    model, new_parameters = load_model(folder, recipe.max_length, trusted)
    network = Network(model, new_parameters, token_types="token_type_ids" in tokenizer.model_input_names)
    trainer = Trainer(network, recipe, is_brief=is_brief)
    with trainer.on_device():
        trainer.probe(_cut_probe_windows(tokenizer, recipe.max_length))
    return trainer


def _cut_probe_windows(tokenizer: Any, max_length: int) -> list[Window]:
    """Return two short windows around a full one, which reaches past any local attention."""
    windower = Windower(tokenizer, max_length, stride=0)
    long_context = " ".join(str(number) for number in range(max_length))
    contexts = ["one two", long_context, "it is a short line of text"]
    return [windower.cut([Example(id="", context=context, question="?")])[0] for context in contexts]
