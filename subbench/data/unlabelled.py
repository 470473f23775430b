"""Tells rows that nobody labelled from questions that have no answer."""

from collections.abc import Sequence

from subbench.core.example import Example
from subbench.data.layouts.values import as_switch
from subbench.data.source_options import name_of

_RARE_SHARE = 0.01
"""Data that is meant to have unanswerable questions has far more of them than this."""


def split_off_unlabelled(examples: Sequence[Example]) -> tuple[list[Example], list[Example]]:
    """The examples to use, and those whose answer is blank by a slip."""
    without_answer = [example for example in examples if not example.answers]
    if len(without_answer) >= _RARE_SHARE * len(examples):
        return list(examples), []
    labelled = [example for example in examples if example.answers or _is_marked_impossible(example)]
    return labelled, [example for example in without_answer if not _is_marked_impossible(example)]


def _is_marked_impossible(example: Example) -> bool:
    return any(name_of(name) == "is_impossible" and as_switch(value) for name, value in example.fields.items())
