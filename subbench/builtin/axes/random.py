"""The null axis."""

from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import blake2b
from string import ascii_lowercase
from typing import ClassVar, Self

from subbench.core.example import Example
from subbench.core.options import option


@dataclass(frozen=True)
class RandomAxis:
    """Splits by chance, so its gap shows what noise looks like."""

    name: str = "random"
    bins: int = option(2, "How many subdomains.", ge=2, le=len(ascii_lowercase))
    seed: int = option(0, "Another number gives another split.")
    learns_rules: ClassVar = False

    @property
    def rules(self) -> dict[str, str]:
        return dict.fromkeys(ascii_lowercase[: self.bins], f"1 in {self.bins}, by chance")

    def fit(self, examples: Sequence[Example]) -> Self:
        return self

    def assign(self, examples: Sequence[Example]) -> list[str]:
        draws = (blake2b(f"{self.seed}\0{e.question}\0{e.context}".encode(), digest_size=8) for e in examples)
        return [ascii_lowercase[int.from_bytes(draw.digest()) % self.bins] for draw in draws]
