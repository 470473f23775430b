"""Checks the examples of a split before they are used, repairs their offsets, and says what it found."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from enum import Enum
from itertools import filterfalse

from subbench.core.errors import SubbenchError
from subbench.core.example import Answer, Example
from subbench.core.sequences import unique
from subbench.data import size_limits
from subbench.data.answer_search import is_ambiguous, locate_answer, means_no_answer

_MOST_FIELDS_NAMED = 20


class _Repair(Enum):
    """What was amiss with an example's first answer, in the words of the notice."""

    MOVED = "an offset that missed the answer, now moved to its nearest occurrence"
    RESPELT = "an answer that the context has in another case, spacing or Unicode form, which is now trained on"
    AMBIGUOUS = "no offset and an answer that occurs more than once, so the first is used"
    ABSENT = "an answer that is not in the context, so not trained on and in no position subdomain"


def check_examples(examples: Iterable[Example], split: str) -> tuple[list[Example], list[str]]:
    """Return the examples with every gold offset true or None, and notices of the repairs that this took."""
    checked_examples = []
    ids_by_repair: dict[_Repair, list[str]] = {repair: [] for repair in _Repair}
    for example in examples:
        _check_types_and_size(example, split)
        if not _has_true_offsets(example):
            example, repair = _repair_answers(example)
            if repair:
                ids_by_repair[repair].append(example.id)
        checked_examples.append(example)
    if not checked_examples:
        raise SubbenchError(f"The {split} has no examples. Check the dataset.")
    notices = [
        count_with_ids(ids, f"of the {split}'s examples had {repair.value}")
        for repair, ids in ids_by_repair.items()
        if ids
    ]
    return checked_examples, notices


def summarize_examples(examples: Sequence[Example], name: str) -> tuple[str, list[str]]:
    """Return a sentence on what was read from a user's own data, and notices of what may be slips in it."""
    passage_count = len({example.context for example in examples})
    summary = f"Read {len(examples):,} examples on {passage_count:,} passages from {name}."
    fields = unique(field for example in examples for field in example.fields)
    if fields:
        summary += f" Extra fields: {', '.join(fields[:_MOST_FIELDS_NAMED])}."

    id_counts = Counter(example.id for example in examples)
    ids_by_finding = {
        "examples have no answer, and count as unanswerable": [e.id for e in examples if not e.answers],
        "ids each stand for several examples, which are all kept": [key for key, n in id_counts.items() if n > 1],
    }
    return summary, [f"{name}: {count_with_ids(ids, finding)}" for finding, ids in ids_by_finding.items() if ids]


def count_with_ids(ids: Sequence[str], finding: str) -> str:
    """Return a notice such as "12 examples have no answer (first ids: a, b, c)."."""
    return f"{len(ids):,} {finding} (first ids: {', '.join(ids[:3])})."


def _check_types_and_size(example: Example, split: str) -> None:
    """Refuse an example that can't be repaired."""
    if not isinstance(example, Example):
        raise SubbenchError(f"The {split} holds a {type(example).__name__}. Give subbench.Example objects.")
    texts = [example.id, example.context, example.question, example.title, *example.accepted]
    if example.fields:
        for name_and_value in example.fields.items():
            texts += [text for text in name_and_value if isinstance(text, str)]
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


def _has_true_offsets(example: Example) -> bool:
    return all(_has_true_offset(answer, example.context) for answer in example.answers)


def _has_true_offset(answer: Answer, context: str) -> bool:
    if answer.start is None or answer.start < 0 or not answer.text.strip():
        return False
    return context.startswith(answer.text, answer.start)


def _repair_answers(example: Example) -> tuple[Example, _Repair | None]:
    """Return the example with its answers as spans of its context, and what was amiss with the first."""
    context = example.context
    # With an offset that is true, R's NA is a span like any other.
    answers = [
        answer
        for answer in example.answers
        if _has_true_offset(answer, context) or not means_no_answer(answer.text, context)
    ]
    if not answers:
        return replace(example, answers=()), None
    spans = tuple(locate_answer(answer, context) for answer in answers)
    accepted = example.accepted
    if not accepted and any(map(_is_respelt, answers, spans)):
        accepted = tuple(dict.fromkeys(answer.text for answer in (*spans, *answers)))
    return replace(example, answers=spans, accepted=accepted), _name_repair(answers[0], spans[0], context)


def _is_respelt(answer: Answer, span: Answer) -> bool:
    return span.text.strip() != answer.text.strip()


def _name_repair(answer: Answer, span: Answer, context: str) -> _Repair | None:
    if span.start is None:
        return _Repair.ABSENT
    if _is_respelt(answer, span):
        return _Repair.RESPELT
    if answer.start is None and is_ambiguous(span.text, context):
        return _Repair.AMBIGUOUS
    if answer.start not in (None, span.start) or answer.text != span.text:
        return _Repair.MOVED
    return None
