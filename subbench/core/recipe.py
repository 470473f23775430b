"""Declares the settings with which a model is fine-tuned."""

from dataclasses import dataclass
from typing import Any, Literal

from subbench.core.options import inherit, option, options_of

Precision = Literal["auto", "fp32", "bf16", "fp16"]


@dataclass(frozen=True)
class Recipe:
    """The settings of fine-tuning. The defaults are those of Lyu, Foster and Graham (2022)."""

    epochs: float = option(2.0, "Passes over the sample.", shown=2, gt=0)
    batch_size: int = option(48, "Windows in one optimizer step.", ge=1)
    learning_rate: float = option(3e-5, "AdamW's rate at the first step; it falls linearly to zero.", gt=0)
    max_length: int = option(384, "Tokens in one window, the question included.", ge=8)
    stride: int = option(128, "Tokens that two neighbouring windows share.", ge=0)
    max_answer_length: int = option(
        30, "Tokens in the longest prediction.", shown="30, or more if the dataset's answers are long", ge=1
    )
    precision: Precision = option("auto", "auto, fp32, bf16 or fp16. auto is bf16 where the hardware has it.")
    abstain: bool = option(False, "Let the model give no answer.", shown="if the data has unanswerable questions")


@dataclass(frozen=True, kw_only=True)
class RecipeOptions:
    """A base class that gives the recipe's options to a study or a model. None leaves one as it was."""

    epochs: float | None = inherit(Recipe, "epochs")
    batch_size: int | None = inherit(Recipe, "batch_size")
    learning_rate: float | None = inherit(Recipe, "learning_rate")
    max_length: int | None = inherit(Recipe, "max_length")
    stride: int | None = inherit(Recipe, "stride")
    max_answer_length: int | None = inherit(Recipe, "max_answer_length")
    precision: Precision | None = inherit(Recipe, "precision")
    abstain: bool | None = inherit(Recipe, "abstain")

    def over(self, recipe: Recipe) -> Recipe:
        """Return `recipe`, overridden by the options that are set here."""
        return Recipe(**recipe_values(self, recipe))


def recipe_values(model: object, recipe: Recipe) -> dict[str, Any]:
    """Return a value for each of the recipe's options that `model` has: its own, or `recipe`'s if that is None."""
    values = {}
    for name in options_of(Recipe):
        if hasattr(model, name):
            value = getattr(model, name)
            values[name] = getattr(recipe, name) if value is None else value
    return values
