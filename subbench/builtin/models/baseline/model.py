"""The baseline's options. It is the floor of every leaderboard."""

from dataclasses import dataclass, replace
from typing import Self

from subbench.core.contracts import Runner, Setup
from subbench.core.optional_members import ModelDefaults
from subbench.core.options import inherit
from subbench.core.recipe import Recipe, recipe_values

_VERSION = 1
"""Raise this when predictions would change."""


@dataclass(frozen=True)
class Baseline(ModelDefaults):
    """A linear span ranker. It learns in seconds, with no torch and no download."""

    name: str = "baseline"
    epochs: float | None = inherit(Recipe, "epochs")
    max_answer_length: int | None = inherit(Recipe, "max_answer_length")
    abstain: bool | None = inherit(Recipe, "abstain")
    fine_tuned = False

    def prepare(self, setup: Setup) -> Self:
        return replace(self, **recipe_values(self, setup.recipe))

    def fingerprint(self) -> str:
        return f"baseline {_VERSION}"

    def load(self) -> Runner:
        from subbench.builtin.models.baseline.ranker import Ranker

        return Ranker(**recipe_values(self, Recipe()))
