"""Any encoder with a span head, fine-tuned by the shared trainer."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import TYPE_CHECKING, ClassVar, Self

from subbench.builtin.models.pretrained import Pretrained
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
        return replace(super().prepare(setup), **asdict(self.over(setup.recipe)))

    @property
    def recipe(self) -> Recipe:
        return self.over(Recipe())

    @property
    def fine_tuned(self) -> bool:
        return self.checkpoint.fine_tuned

    def fingerprint(self) -> str:
        return f"encoder {ARITHMETIC} {super().fingerprint()}"

    def check(self, examples: Sequence[Example], dry_run: bool) -> None:
        if dry_run:
            return
        folder, recipe, trusted = self.checkpoint.download(weights=False), self.recipe, self.checkpoint.trusted
        from subbench.training import Windower, loading

        loading.load_config(folder, trusted)
        Windower(loading.load_tokenizer(folder, trusted), recipe.max_length, recipe.stride).questions(examples)
        loading.load_model(self.checkpoint.download(), recipe.max_length, trusted)

    def objective(self) -> "MakeObjective | None":
        """What builds each cell's objective from its training windows and the model's config. None is the plain one."""
        return None

    def load(self) -> Runner:
        from subbench.training import SpanRunner

        return SpanRunner(self.checkpoint.folder(), self.recipe, self.objective(), trusted=self.checkpoint.trusted)
