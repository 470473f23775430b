"""What every split goes through before it is used."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import filterfalse, islice

from subbench.core.errors import SubbenchError
from subbench.core.example import Answer, Example
from subbench.core.text import assumed_language, is_unspaced
from subbench.data import size_limits
from subbench.data.answer_search import means_no_answer, whole_word_starts

_ENGLISH = frozenset({"the", "and", "that", "with", "this", "you"})  # About a tenth of English prose.
_LEAST_ENGLISH = 0.015
_WORDS_TO_JUDGE = 2000


def check_examples(examples: Iterable[Example], split: str) -> tuple[list[Example], list[str]]:
    """The examples with every gold offset true or None, and notices of what that took."""
    result, moved, ambiguous, absent = [], [], [], []
    for example in examples:
        if _is_sound(example, split):
            result.append(example)
            continue
        answers = [answer for answer in example.answers if not _stands_for_none(answer, example.context)]
        located = tuple(_located(answer, example.context) for answer in answers)
        result.append(replace(example, answers=located))
        if not answers:
            continue
        given, found = answers[0], located[0]
        if found.start is None:
            absent.append(example.id)
        elif given.start is None and _is_ambiguous(found.text, example.context):
            ambiguous.append(example.id)
        elif given.start not in (None, found.start) or given.text != found.text:
            moved.append(example.id)
    if not result:
        raise SubbenchError(f"The {split} has no examples. Check the dataset.")
    findings = {
        "an offset that missed the answer, now moved to its nearest occurrence": moved,
        "no offset and an answer that occurs more than once, so the first is used": ambiguous,
        "an answer that is not in the context, so not trained on and in no position subdomain": absent,
    }
    return result, [_with_ids(ids, f"of the {split}'s examples had {what}") for what, ids in findings.items() if ids]


def summarize_examples(examples: Sequence[Example], name: str) -> tuple[str, list[str]]:
    """What was read from a user's own data, and notices of what may be a slip in it."""
    fields = dict.fromkeys(field for example in examples for field in example.fields)
    read = f"Read {len(examples):,} examples on {len({e.context for e in examples}):,} passages from {name}."
    findings = {
        "examples have no answer, and count as unanswerable": [
            example.id for example in examples if not example.answers
        ],
        "ids each stand for several examples, which are all kept": [
            key for key, count in Counter(example.id for example in examples).items() if count > 1
        ],
    }
    return (
        read + (f" Extra fields: {', '.join(list(fields)[:20])}." if fields else ""),
        [f"{name}: {_with_ids(ids, what)}" for what, ids in findings.items() if ids],
    )


def _with_ids(ids: Sequence[str], what: str) -> str:
    return f"{len(ids):,} {what} (first ids: {', '.join(ids[:3])})."


def check_language(examples: list[Example], stated: str, name: str) -> list[Example]:
    """Refuses users' data that would be counted and scored by the rules of another language."""
    spread = examples[:: max(1, len(examples) // 200)]
    contexts = [example.context for example in spread if isinstance(example.context, str)]
    unspaced = [language for context in contexts if (language := assumed_language(context)) != "en"]
    if len(unspaced) > len(contexts) / 2:
        if stated and not is_unspaced(stated):
            raise SubbenchError(
                f"{name} is written without spaces, which '{stated}' is not. Give --language {unspaced[0]}."
            )
    elif not stated:
        words = " ".join(contexts).lower().split()
        if len(words) > _WORDS_TO_JUDGE and sum(word in _ENGLISH for word in words) < _LEAST_ENGLISH * len(words):
            raise SubbenchError(
                f"{name} doesn't look like English, and scoring depends on the language. "
                "Give its code, as in --language de or FILE:language=de, or en if it is English."
            )
    return examples


def _is_sound(example: Example, split: str) -> bool:
    """Whether every answer is where it says. Raises for what can't be repaired."""
    if not isinstance(example, Example):
        raise SubbenchError(f"The {split} holds a {type(example).__name__}. Give subbench.Example objects.")
    texts = [example.id, example.context, example.question, example.title, *example.accepted]
    if example.fields:
        texts += [text for pair in example.fields.items() for text in pair if isinstance(text, str)]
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
    if len(example.context) > size_limits.CONTEXT:
        raise SubbenchError(
            f"Example {example.id!a} of the {split} has a context of over {size_limits.CONTEXT:,} characters, "
            "which is the limit. Split it."
        )
    for answer in example.answers:
        text, start = answer.text, answer.start
        if start is None or start < 0 or not text.strip() or not example.context.startswith(text, start):
            return False
    return True


def _stands_for_none(answer: Answer, context: str) -> bool:
    """Whether it is a marker such as R's NA. With an offset that is true, it is a span like any other."""
    has_true_offset = answer.start is not None and answer.start >= 0 and context.startswith(answer.text, answer.start)
    return not has_true_offset and means_no_answer(answer.text, context)


def _is_ambiguous(text: str, context: str) -> bool:
    """Occurrences inside other words count only if there is none as whole words."""
    whole_words = list(islice(whole_word_starts(text, context), 2))
    return (len(whole_words) or context.count(text)) > 1


def _located(answer: Answer, context: str) -> Answer:
    text = answer.text if answer.text in context else answer.text.strip()
    if not text.strip() or text not in context:
        return Answer(answer.text)
    if answer.start is None or answer.start < 0:
        return Answer(text, next(whole_word_starts(text, context), context.find(text)))
    near = min(answer.start, len(context) * 2)
    # Browsers count UTF-16 units, and a file that Windows saved again has two characters for each line end.
    by_units = len(context.encode("utf-16-le")[: 2 * near].decode("utf-16-le", "ignore"))
    by_lines = near + context.replace("\r\n", "\0").count("\0", 0, near)
    exact = [start for start in (near, by_units, by_lines) if context.startswith(text, start)]
    around = [start for start in (context.rfind(text, 0, near + len(text)), context.find(text, near)) if start >= 0]
    return Answer(text, exact[0] if exact else min(around, key=lambda start: abs(start - near)))
