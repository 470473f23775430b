"""The axis of who, what, when and so on."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Self

from subbench.core.errors import SubbenchError
from subbench.core.example import Example

_RULES = {
    "what": "what",
    "which": "which",
    "who": "who, whom or whose",
    "when": "when",
    "where": "where",
    "why": "why",
    "how_many": "how many or how much",
    "how": "any other how",
    "other": "no question word",
}
_SAME_AS = {"whom": "who", "whose": "who", "how many": "how_many", "how much": "how_many"}
_WORD = re.compile(r"\b(what|which|who[m]?|whose|when|where|why|how many|how much|how)\b")
# "When it fell, who ruled?" asks who. "When did Ada, who won, leave?" asks when.
_OPENING_CLAUSE = re.compile(r"(?:when|where) (?!(?:did|do|does|is|are|was|were|has|have|had|will|would|can)\b)[^,]*,")


def question_word(question: str) -> str:
    text = " ".join(question.lower().split())
    clause = _OPENING_CLAUSE.match(text)
    found = (clause and _WORD.search(text, clause.end())) or _WORD.search(text)
    return _SAME_AS.get(found[1], found[1]) if found else "other"


@dataclass(frozen=True)
class QuestionWord:
    """The question's first question word. English only."""

    name: str = "question_word"
    learns_rules: ClassVar = False

    @property
    def rules(self) -> dict[str, str]:
        return _RULES

    def fit(self, examples: Sequence[Example]) -> Self:
        return self

    def assign(self, examples: Sequence[Example]) -> list[str]:
        for language in {example.language for example in examples} - {"en"}:
            raise SubbenchError(
                f"The axis '{self.name}' knows only English, and these questions are in '{language}'. "
                "Use question_type with a multilingual model= instead."
            )
        return [question_word(example.question) for example in examples]
