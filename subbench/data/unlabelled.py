"""Tells rows that nobody labelled from questions that have no answer."""

from collections.abc import Sequence

from subbench.core.errors import SubbenchError
from subbench.core.example import Example
from subbench.data.layouts.values import as_boolean
from subbench.data.source_options import normalize_name

_RARE_SHARE = 0.01
"""Data that is meant to have unanswerable questions has far more of them than this."""


def split_off_unlabelled(examples: Sequence[Example], abstain: bool = False) -> tuple[list[Example], list[Example]]:
    """Return the examples to use, and those whose answer is blank because nobody gave one.

    A row's `is_impossible` says which it is. Without that, blank answers are slips if they are rare, unless the user
    has asked to `abstain`.
    """
    marks = {index: _read_is_impossible(example) for index, example in enumerate(examples) if not example.answers}
    unlabelled = {index for index, is_impossible in marks.items() if is_impossible is False}
    if len(unlabelled) == len(examples):
        raise SubbenchError("No row has an answer, though is_impossible is false in all. Give data that has answers.")
    blanks_are_rare = len(marks) - len(unlabelled) < _RARE_SHARE * (len(examples) - len(unlabelled))
    if blanks_are_rare and not abstain:
        unlabelled = {index for index, is_impossible in marks.items() if not is_impossible}
    labelled = [example for index, example in enumerate(examples) if index not in unlabelled]
    return labelled, [examples[index] for index in sorted(unlabelled)]


def _read_is_impossible(example: Example) -> bool | None:
    for name, value in example.fields.items():
        if normalize_name(name) == "is_impossible":
            return as_boolean(value)
    return None
