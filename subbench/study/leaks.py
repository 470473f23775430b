"""Finds what the training split shares with the test split."""

from collections.abc import Sequence
from functools import cache

from subbench.core.example import Example
from subbench.data.near_duplicates import bare_text, connected_groups, near_identical_pairs


def split_off_leaks(train: Sequence[Example], test: Sequence[Example]) -> tuple[list[Example], list[Example]]:
    """The training examples that may be drawn, and those that are test examples in another spelling.

    A leak has a test example's question and passage. If its passage is only near-identical, it must have a gold
    answer of that example too, since passages made from one template can differ in nothing but their answer.
    """
    test_questions = [bare_text(example.question) for example in test]
    asked = set(test_questions)
    suspects = [example for example in train if bare_text(example.question) in asked]
    if not suspects:
        return list(train), []
    suspect_questions = {bare_text(example.question) for example in suspects}
    targets = [example for example, question in zip(test, test_questions, strict=True) if question in suspect_questions]

    bare = cache(bare_text)
    passages = list(dict.fromkeys(bare(example.context) for example in (*suspects, *targets)))
    near_group = dict(zip(passages, connected_groups(len(passages), near_identical_pairs(passages)), strict=True))

    def signs(example: Example) -> set[tuple[object, ...]]:
        question, passage = bare(example.question), bare(example.context)
        return {(question, passage), *((question, near_group[passage], bare(gold)) for gold in example.golds or [""])}

    test_signs = {sign for example in targets for sign in signs(example)}
    leaks = [example for example in suspects if not test_signs.isdisjoint(signs(example))]
    leaked = set(map(id, leaks))
    return [example for example in train if id(example) not in leaked], leaks


def on_trained_passages(train: Sequence[Example], test: Sequence[Example]) -> list[Example]:
    """The test examples whose passage the training split has too, with other questions."""
    bare = cache(bare_text)
    trained_passages = {bare(example.context) for example in train}
    return [example for example in test if bare(example.context) in trained_passages]
