"""Any encoder with a span head, fine-tuned by the shared trainer."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Self

from subbench.builtin import checkpoints
from subbench.builtin.checkpoints import Checkpoint
from subbench.core.contracts import Runner, Setup
from subbench.core.example import Example
from subbench.core.options import option
from subbench.core.recipe import Recipe, RecipeOptions

ARITHMETIC = 2
"""Raise this with any change to the trainer that changes predictions: stored cells are then trained again."""


@dataclass(frozen=True)
class Encoder(RecipeOptions):
    """A hub id or a local folder."""

    name: str = "bert-base-uncased"
    revision: str | None = option(None, "A branch, tag or commit on the hub.", shown="main, as first seen")
    found: Checkpoint | None = field(default=None, kw_only=True, repr=False)

    def prepare(self, setup: Setup) -> Self:
        found = checkpoints.find(self.name, self.revision, setup.pins)
        return replace(self, **asdict(self.over(setup.recipe)), revision=found.version, found=found)

    @property
    def checkpoint(self) -> Checkpoint:
        return self.found or checkpoints.find(self.name, self.revision, {})

    @property
    def fine_tuned(self) -> bool:
        return self.checkpoint.fine_tuned

    def fingerprint(self) -> str:
        return f"encoder {ARITHMETIC} {self.checkpoint.version}"

    def check(self, examples: Sequence[Example], dry_run: bool) -> None:
        if dry_run:
            return
        folder, recipe = self.checkpoint.download(weights=False), self.over(Recipe())
        from subbench.training import Windower, pretrained

        pretrained.load_config(folder)
        Windower(pretrained.load_tokenizer(folder), recipe.max_length, recipe.stride).questions(examples)
        pretrained.load_model(self.checkpoint.download(), recipe.max_length)

    def load(self) -> Runner:
        from subbench.training import SpanRunner

        return SpanRunner(self.checkpoint.folder(), self.over(Recipe()))
