"""The options of the two models that run on this machine, `seq2seq:` and `fewshot:`."""

import re
from dataclasses import asdict, dataclass, replace
from typing import ClassVar, Self

import subbench
from subbench_generative.prompts import Prompting

_SAW_SQUAD = re.compile(r"flan-(t5|ul2)|(^|/)t5-(small|base|large|3b|11b)$|squad", re.IGNORECASE)


@dataclass(frozen=True)
class Seq2Seq(subbench.Pretrained, subbench.RecipeOptions):
    """A T5-style model, fine-tuned to write the answer."""

    fine_tuned: bool | None = subbench.option(
        None, "Whether it has already been trained for QA.", shown="true for T5, Flan-T5 and names with 'squad'"
    )
    data_parallel: ClassVar = True

    def prepare(self, setup: subbench.Setup) -> Self:
        pinned = super().prepare(setup)
        fine_tuned = bool(_SAW_SQUAD.search(self.source)) if self.fine_tuned is None else self.fine_tuned
        return replace(pinned, **asdict(self.over(setup.recipe)), fine_tuned=fine_tuned)

    def fingerprint(self) -> str:
        return f"seq2seq {subbench.ARITHMETIC} {super().fingerprint()}"

    def load(self) -> subbench.Runner:
        from subbench_generative.seq2seq import Seq2SeqRunner

        return Seq2SeqRunner(self.checkpoint.folder(), self.over(subbench.Recipe()), self.checkpoint.trusted)


@dataclass(frozen=True)
class FewShot(subbench.Pretrained, Prompting):
    """A local chat model, shown examples from its sample."""

    precision: subbench.Precision | None = subbench.option(None, "auto, fp32, bf16 or fp16.", shown="as --precision")

    def prepare(self, setup: subbench.Setup) -> Self:
        pinned = super().prepare(setup)
        return replace(pinned, precision=self.precision or setup.recipe.precision).with_recipe(setup.recipe)

    def load(self) -> subbench.Runner:
        from subbench_generative.chat import ChatRunner

        return ChatRunner(self.checkpoint.folder(), self, self.precision or "auto", self.checkpoint.trusted)
