"""`--model debias:NAME`: an encoder that is trained together with a prior, and tested without it."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import subbench

if TYPE_CHECKING:
    from subbench.training import MakeObjective


@dataclass(frozen=True)
class Debiased(subbench.Encoder):
    prior: Literal["position", "length"] = subbench.option("position", "Or length: what it is not to learn.")
    method: Literal["product", "learned_mixin"] = subbench.option("learned_mixin", "Or product: a fixed weight.")

    def objective(self) -> "MakeObjective":
        from subbench_debias.objectives import OBJECTIVES

        learns_weight = self.method == "learned_mixin"
        return partial(OBJECTIVES[self.prior], self.recipe.max_answer_length, learns_weight)


def _build(name: str) -> Debiased:
    return Debiased(f"debias:{name}", source=name)


def _save_example(folder: Path) -> str:
    """Write a tiny encoder for `subbench plugin check`, and return its name."""
    from subbench.testing import tiny_checkpoint

    return str(tiny_checkpoint(folder))


@subbench.hookimpl
def subbench_models() -> list[subbench.Prefix]:
    summary = "Any encoder, trained against a prior. Options: prior (position, length), method (product, learned_mixin)"
    return [subbench.Prefix("debias", _build, summary, example=_save_example)]
