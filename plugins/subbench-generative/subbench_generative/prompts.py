"""Builds what a chat model is told, and turns its reply into a prediction."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import cycle
from typing import Self

import subbench
from subbench import Answer, Example, monitor

Message = dict[str, str]

NO_ANSWER = "unanswerable"
# It says nothing of an answer's length or place: those are for the demonstrations to suggest.
_INSTRUCTION = "Answer each question by copying the answer from its passage. Write nothing else."
_ABSTAIN_INSTRUCTION = f' If the passage has no answer, write "{NO_ANSWER}".'


@dataclass(frozen=True, kw_only=True)
class Prompting:
    """The options of a model that learns from demonstrations."""

    shots: int = subbench.option(4, "Demonstrations: the first examples of the sample.", ge=1)
    max_tokens: int | None = subbench.option(None, "Tokens in a reply.", shown="twice --max-answer-length", ge=1)
    abstain: bool | None = subbench.option(None, "Let it give no answer.", shown="as --abstain")

    def with_recipe(self, recipe: subbench.Recipe) -> Self:
        """Return a copy in which the options that were not set follow the study's recipe."""
        abstain = recipe.abstain if self.abstain is None else self.abstain
        return replace(self, max_tokens=self.max_tokens or 2 * recipe.max_answer_length, abstain=abstain)

    def build_conversations(self, sample: Sequence[Example], test: Sequence[Example]) -> list[list[Message]]:
        """Return a conversation for each test example. All start alike, so their shared part can be computed once."""
        shared_turns = []
        for example in self._choose_demonstrations(sample):
            shared_turns.append(_format_question(example))
            shared_turns.append(example.answer.text if example.answer else NO_ANSWER)
        return [self._as_messages([*shared_turns, _format_question(example)]) for example in test]

    def parse_reply(self, reply: str, example: Example) -> Answer:
        """Return the reply's first line, after any reasoning that it sets apart."""
        after_reasoning = reply.rpartition("</think>")[2].strip()
        first_line = after_reasoning.partition("\n")[0]
        answer = first_line.removeprefix("Answer:").strip()
        if self.abstain and answer.lower().strip('".') == NO_ANSWER:
            return Answer("")
        return locate_answer(answer, example)

    def _choose_demonstrations(self, sample: Sequence[Example]) -> list[Example]:
        """Results speak of training on the whole sample, so a note says what happened instead."""
        usable = [example for example in sample if example.answers or self.abstain]
        demonstrations = usable[: self.shots]
        if sample:
            monitor.note(
                f"{len(demonstrations):,} of the sample's examples went into its prompt, and it was trained on none. "
                f"A size above shots={self.shots} adds nothing."
            )
        return demonstrations

    def _as_messages(self, turns: Sequence[str]) -> list[Message]:
        """The instruction opens the first turn, because some chat models take no system message."""
        instruction = _INSTRUCTION + _ABSTAIN_INSTRUCTION if self.abstain else _INSTRUCTION
        contents = [f"{instruction}\n\n{turns[0]}", *turns[1:]]
        return [{"role": role, "content": content} for role, content in zip(cycle(["user", "assistant"]), contents)]


def locate_answer(answer: str, example: Example) -> Answer:
    """Return the answer with its start, if the context has it in just one place."""
    if answer and example.context.count(answer) == 1:
        return Answer(answer, example.context.index(answer))
    return Answer(answer)


def _format_question(example: Example) -> str:
    return f"Passage: {example.context}\nQuestion: {example.question.strip()}"
