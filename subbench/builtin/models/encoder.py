"""The model `hf:NAME`: any encoder with a span head, fine-tuned by the shared trainer."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import TYPE_CHECKING, ClassVar, Self

from subbench.builtin.models.pretrained_base import Pretrained
from subbench.core.contracts import Runner, Setup
from subbench.core.example import Example
from subbench.core.recipe import Recipe, RecipeOptions

if TYPE_CHECKING:
    from subbench.training.span_runner import MakeObjective

ARITHMETIC = 2
"""Raise this with any change to the trainer that changes predictions: stored cells are then trained again."""


@dataclass(frozen=True)
class Encoder(Pretrained, RecipeOptions):
    """A hub id or a local folder. To train it with another loss, subclass it and override `objective`."""

    name: str = "bert-base-uncased"
    data_parallel: ClassVar = True

    def prepare(self, setup: Setup) -> Self:
        pinned = super().prepare(setup)
        return replace(pinned, **asdict(self.over(setup.recipe)))

    @property
    def recipe(self) -> Recipe:
        """The model's own options, and the default for each one that is not set."""
        return self.over(Recipe())

    @property
    def fine_tuned(self) -> bool:
        return self.checkpoint.fine_tuned

    def fingerprint(self) -> str:
        return f"encoder {ARITHMETIC} {super().fingerprint()}"

    def check(self, examples: Sequence[Example], dry_run: bool) -> None:
        """Load what training will load, so that a fault shows now. The weights are downloaded last."""
        if dry_run:
            return
        checkpoint = self.checkpoint
        recipe = self.recipe
        folder = checkpoint.download(weights=False)

        from subbench.training.loading import load_config, load_model, load_tokenizer
        from subbench.training.windows import Windower

        load_config(folder, checkpoint.trusted)
        tokenizer = load_tokenizer(folder, checkpoint.trusted)
        Windower(tokenizer, recipe.max_length, recipe.stride).questions(examples)
        load_model(checkpoint.download(), recipe.max_length, checkpoint.trusted)

    def objective(self) -> "MakeObjective | None":
        """Return a function that builds a cell's objective from its training windows and the model's config.

        None stands for the plain objective.
        """
        return None

    def load(self) -> Runner:
        from subbench.training.span_runner import SpanRunner

        return SpanRunner(self.checkpoint.folder(), self.recipe, self.objective(), trusted=self.checkpoint.trusted)
