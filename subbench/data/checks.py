"""What every split goes through before it is used."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import filterfalse

from subbench.core.errors import SubbenchError
from subbench.core.example import Answer, Example
from subbench.core.text import assumed_language, is_unspaced

_ENGLISH = frozenset({"the", "and", "that", "with", "this", "you"})  # About a tenth of English prose.
_LEAST_ENGLISH = 0.015
_WORDS_TO_JUDGE = 2000


def checked(examples: Iterable[Example], split: str) -> tuple[list[Example], list[str]]:
    """The examples with every gold offset true or None, and notices of what that took."""
    result, moved, ambiguous, absent = [], [], [], []
    for example in examples:
        if _is_sound(example, split):
            result.append(example)
            continue
        located = tuple(_located(answer, example.context) for answer in example.answers)
        given, found = example.answers[0], located[0]
        if found.start is None:
            absent.append(example.id)
        elif given.start is None and example.context.count(given.text) > 1:
            ambiguous.append(example.id)
        elif given.start not in (None, found.start):
            moved.append(example.id)
        result.append(replace(example, answers=located))
    if not result:
        raise SubbenchError(f"The {split} has no examples. Check the dataset.")
    findings = {
        "an offset that missed the answer, now moved to its nearest occurrence": moved,
        "no offset and an answer that occurs more than once, so the first is used": ambiguous,
        "an answer that is not in the context, so not trained on and in no position subdomain": absent,
    }
    return result, [
        f"{len(ids):,} of the {split}'s examples had {what} (first ids: {', '.join(ids[:3])})."
        for what, ids in findings.items()
        if ids
    ]


def check_language(examples: list[Example], stated: str, name: str) -> list[Example]:
    """Refuses users' data that would be counted and scored by the rules of another language."""
    spread = examples[:: max(1, len(examples) // 200)]
    contexts = [example.context for example in spread if isinstance(example.context, str)]
    unspaced = [language for context in contexts if (language := assumed_language(context)) != "en"]
    if len(unspaced) > len(contexts) / 2:
        if stated and not is_unspaced(stated):
            raise SubbenchError(
                f"{name} is written without spaces, which '{stated}' is not. Give it as NAME:language={unspaced[0]}."
            )
    elif not stated:
        words = " ".join(contexts).lower().split()
        if len(words) > _WORDS_TO_JUDGE and sum(word in _ENGLISH for word in words) < _LEAST_ENGLISH * len(words):
            raise SubbenchError(
                f"{name} doesn't look like English, and scoring depends on the language. "
                "Give its code, as in NAME:language=de, or NAME:language=en if it is English."
            )
    return examples


def overlap(train: Sequence[Example], test: Sequence[Example]) -> list[str]:
    """A notice if some test questions, with their contexts, are also trained on."""
    asked = {(example.context, example.question) for example in test}
    shared = asked.intersection((example.context, example.question) for example in train)
    if not shared:
        return []
    return [f"{len(shared):,} of the test questions are also in the training split, which inflates scores."]


def _is_sound(example: Example, split: str) -> bool:
    """Whether every answer is where it says. Raises for what can't be repaired."""
    if not isinstance(example, Example):
        raise SubbenchError(f"The {split} holds a {type(example).__name__}. Give subbench.Example objects.")
    texts = [example.id, example.context, example.question, example.title, *example.accepted]
    for answer in example.answers:
        if not (isinstance(answer, Answer) and (answer.start is None or type(answer.start) is int)):
            raise SubbenchError(f"Example {example.id!a} of the {split}: an answer's start must be a whole number.")
        texts.append(answer.text)
    try:
        for text in filterfalse(str.isascii, texts):
            text.encode()
    except TypeError:
        raise SubbenchError(
            f"Example {example.id!a} of the {split}: id, title, context, question and answers must be text."
        ) from None
    except UnicodeEncodeError:
        raise SubbenchError(
            f"Example {example.id!a} of the {split} holds half of a surrogate pair, which is no character. Repair it."
        ) from None
    for answer in example.answers:
        text, start = answer.text, answer.start
        if start is None or start < 0 or not text.strip() or not example.context.startswith(text, start):
            return False
    return True


def _located(answer: Answer, context: str) -> Answer:
    if not answer.text.strip():
        return Answer(answer.text)
    starts = [match.start() for match in re.finditer(f"(?={re.escape(answer.text)})", context)]
    return Answer(answer.text, min(starts, key=lambda start: abs(start - (answer.start or 0)), default=None))
