"""What a chat model is told, and how its reply becomes a prediction."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import subbench
from subbench import Answer, Example, monitor

Message = dict[str, str]

NO_ANSWER = "unanswerable"
# It says nothing of an answer's length or place: those are for the demonstrations to suggest.
_INSTRUCTION = "Answer each question by copying the answer from its passage. Write nothing else."
_ABSTAIN = f' If the passage has no answer, write "{NO_ANSWER}".'


@dataclass(frozen=True, kw_only=True)
class Prompting:
    """The options of a model that learns from demonstrations."""

    shots: int = subbench.option(4, "Demonstrations: the first examples of the sample.", ge=1)
    max_tokens: int | None = subbench.option(None, "Tokens in a reply.", shown="twice --max-answer-length", ge=1)
    abstain: bool | None = subbench.option(None, "Let it give no answer.", shown="as --abstain")

    def following(self, recipe: subbench.Recipe) -> Self:
        abstain = recipe.abstain if self.abstain is None else self.abstain
        return replace(self, max_tokens=self.max_tokens or 2 * recipe.max_answer_length, abstain=abstain)

    def conversations(self, sample: Sequence[Example], test: Sequence[Example]) -> list[list[Message]]:
        """All start alike, so that their shared part is computed once. Some chat models take no system message."""
        shown = [example for example in sample if example.answers or self.abstain][: self.shots]
        if len(sample) > len(shown):
            monitor.note(f"Only the first {len(shown)} examples of a sample are shown to it, whatever the size.")
        turns = [turn for e in shown for turn in (_asked(e), e.answer.text if e.answer else NO_ANSWER)]
        instruction = _INSTRUCTION + _ABSTAIN * bool(self.abstain)
        conversations = []
        for example in test:
            first, *rest = *turns, _asked(example)
            texts = [f"{instruction}\n\n{first}", *rest]
            conversations.append([{"role": ("user", "assistant")[n % 2], "content": t} for n, t in enumerate(texts)])
        return conversations

    def prediction(self, reply: str, example: Example) -> Answer:
        """The reply's first line, after any reasoning that it sets apart."""
        line = reply.rpartition("</think>")[2].strip().partition("\n")[0].removeprefix("Answer:").strip()
        return Answer("") if self.abstain and line.lower().strip('".') == NO_ANSWER else located(line, example)


def located(answer: str, example: Example) -> Answer:
    """With its start, if the context has it in just one place."""
    return Answer(answer, example.context.index(answer) if answer and example.context.count(answer) == 1 else None)


def _asked(example: Example) -> str:
    return f"Passage: {example.context}\nQuestion: {example.question.strip()}"
