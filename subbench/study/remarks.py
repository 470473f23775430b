"""What planning has to tell the user."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from subbench.core.example import Example


@dataclass
class Remarks:
    """`notes` are stored, and go with the results. `notices` may name examples, so they are only printed."""

    notes: list[str] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)

    def add_about(self, examples: Sequence[Example], sentence: str) -> None:
        """Add a sentence about some examples, if there are any. The notice also has their first ids."""
        if examples:
            first_ids = ", ".join(example.id for example in examples[:3])
            self.notes.append(f"{sentence}.")
            self.notices.append(f"{sentence} (first ids: {first_ids}).")

    def extend(self, other: "Remarks") -> None:
        self.notes += other.notes
        self.notices += other.notices
