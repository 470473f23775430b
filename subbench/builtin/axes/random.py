"""The axis `random`, whose true gap is zero."""

from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import blake2b
from string import ascii_lowercase
from typing import Self

from subbench.core.example import Example
from subbench.core.optional_members import AxisDefaults
from subbench.core.options import option


@dataclass(frozen=True)
class RandomAxis(AxisDefaults):
    """Splits by chance, so its gap shows what noise looks like."""

    name: str = "random"
    bins: int = option(2, "How many subdomains.", ge=2, le=len(ascii_lowercase))
    seed: int = option(0, "Another number gives another split.")
    learns_rules = False
    searchable = False

    @property
    def rules(self) -> dict[str, str]:
        return dict.fromkeys(ascii_lowercase[: self.bins], f"1 in {self.bins}, by chance")

    def fit(self, examples: Sequence[Example]) -> Self:
        return self

    def assign(self, examples: Sequence[Example]) -> list[str]:
        return [self._draw_subdomain(example) for example in examples]

    def _draw_subdomain(self, example: Example) -> str:
        """The draw is a hash of the example's text, so it depends neither on its id nor on the other examples."""
        text = f"{self.seed}\0{example.question}\0{example.context}"
        number = int.from_bytes(blake2b(text.encode(), digest_size=8).digest())
        return ascii_lowercase[number % self.bins]
