"""Finds what the training split shares with the test split."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import cache

from subbench.core.example import Example
from subbench.core.text import normalized_words
from subbench.data.near_duplicates import bare_text, compare_passages


def split_off_leaks(train: Sequence[Example], test: Sequence[Example]) -> tuple[list[Example], list[Example]]:
    """Return the training examples that may be drawn, and those that give a test example away.

    A leak has two of a test example's passage, question and answer. If the passage is only a copy or overlaps, it
    must have both the others, since passages made from one template can differ in nothing but their answer.
    """
    leaked = _find_leaks_on_test_passages(train, test) | _find_leaks_on_like_passages(train, test)
    kept = [example for index, example in enumerate(train) if index not in leaked]
    return kept, [train[index] for index in sorted(leaked)]


def find_on_trained_passages(train: Sequence[Example], test: Sequence[Example]) -> list[Example]:
    """Return the test examples whose passage the training split has too."""
    bare = cache(bare_text)
    trained_passages = {bare(example.context) for example in train}
    return [example for example in test if bare(example.context) in trained_passages]


def repeat_keys(example: Example, circles: Iterable[Hashable]) -> set[Hashable]:
    """Return keys of which two examples share one if they have the same question and answer, on like passages.

    `circles` are those of the example's passage, from `PassageLikeness`.
    """
    question = bare_text(example.question)
    golds = _bare_golds(example) or {b""}
    return {(circle, question, gold) for circle in circles for gold in golds}


def _find_leaks_on_test_passages(train: Sequence[Example], test: Sequence[Example]) -> set[int]:
    """Return the indices of the training examples that have a test example's passage, and its question or answer."""
    bare = cache(bare_text)
    shared_passages = {bare(example.context) for example in train} & {bare(example.context) for example in test}

    def leak_keys(example: Example) -> set[Hashable]:
        passage = bare(example.context)
        if passage not in shared_passages:
            return set()
        answer_keys = {(passage, "answer", gold) for gold in _bare_golds(example)}
        return {(passage, "question", bare_text(example.question)), *answer_keys}

    test_keys = {key for example in test for key in leak_keys(example)}
    return {index for index, example in enumerate(train) if not test_keys.isdisjoint(leak_keys(example))}


def _find_leaks_on_like_passages(train: Sequence[Example], test: Sequence[Example]) -> set[int]:
    """Return the indices of the training examples that have a test example's question and answer, on a like passage."""
    test_questions = {bare_text(example.question) for example in test}
    suspects = {index: example for index, example in enumerate(train) if bare_text(example.question) in test_questions}
    if not suspects:
        return set()
    suspect_questions = {bare_text(example.question) for example in suspects.values()}
    targets = [example for example in test if bare_text(example.question) in suspect_questions]

    # Comparing only these passages is quick, and mostly finds nothing. Telling boilerplate apart takes them all.
    if not _find_repeats(suspects, targets, [*suspects.values(), *targets]):
        return set()
    return _find_repeats(suspects, targets, [*train, *test])


def _find_repeats(suspects: Mapping[int, Example], targets: Sequence[Example], compared: Sequence[Example]) -> set[int]:
    """Return the indices of the suspects that repeat a target, when the passages of `compared` are compared."""
    bare = cache(bare_text)
    passages = list({bare(example.context) for example in compared})
    likeness = compare_passages(passages)
    circles = {passage: likeness.circles(index) for index, passage in enumerate(passages)}

    def leak_keys(example: Example) -> set[Hashable]:
        return repeat_keys(example, circles[bare(example.context)])

    test_keys = {key for example in targets for key in leak_keys(example)}
    return {index for index, example in suspects.items() if not test_keys.isdisjoint(leak_keys(example))}


def _bare_golds(example: Example) -> set[bytes]:
    """Return the gold answers that aren't blank. Those that scoring takes for the same are the same here too."""
    golds = [" ".join(normalized_words(gold, example.language)) or gold for gold in example.golds]
    return {bare_text(gold) for gold in golds if gold.strip()}
