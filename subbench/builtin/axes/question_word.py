"""The axis `question_word`, which splits questions into who, what, when and so on."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from subbench.core.errors import SubbenchError
from subbench.core.example import Example
from subbench.core.optional_members import AxisDefaults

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
_SUBDOMAIN_OF_VARIANT = {"whom": "who", "whose": "who", "how many": "how_many", "how much": "how_many"}
_QUESTION_WORD = re.compile(r"\b(what|which|who[m]?|whose|when|where|why|how many|how much|how)\b")
# "When it fell, who ruled?" asks who. "When did Ada, who won, leave?" asks when.
_OPENING_CLAUSE = re.compile(r"(?:when|where) (?!(?:did|do|does|is|are|was|were|has|have|had|will|would|can)\b)[^,]*,")


def find_question_word(question: str) -> str:
    """Return the subdomain of the question's first question word."""
    text = " ".join(question.lower().split())
    opening_clause = _OPENING_CLAUSE.match(text)
    main_clause_start = opening_clause.end() if opening_clause else 0
    match = _QUESTION_WORD.search(text, main_clause_start) or _QUESTION_WORD.search(text)
    if match is None:
        return "other"
    return _SUBDOMAIN_OF_VARIANT.get(match[1], match[1])


@dataclass(frozen=True)
class QuestionWord(AxisDefaults):
    """The question's first question word. English only."""

    name: str = "question_word"
    learns_rules = False
    phrase = "whose question word is {}"

    @property
    def rules(self) -> dict[str, str]:
        return _RULES

    def fit(self, examples: Sequence[Example]) -> Self:
        return self

    def assign(self, examples: Sequence[Example]) -> list[str]:
        other_languages = {example.language for example in examples} - {"en"}
        if other_languages:
            raise SubbenchError(
                f"The axis '{self.name}' knows only English, and these questions are in '{min(other_languages)}'. "
                "Use question_type with a multilingual model= instead."
            )
        return [find_question_word(example.question) for example in examples]
