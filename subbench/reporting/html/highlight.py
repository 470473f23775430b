"""Cuts a passage into the stretches that predictions mark."""

from collections.abc import Mapping
from itertools import pairwise
from typing import NamedTuple

from subbench.core.example import Answer

_CHARACTERS_BESIDE_A_MARK = 160


class Stretch(NamedTuple):
    """A part of a passage. `marks` has the names of the answers that cover it, with spaces between them."""

    marks: str
    text: str


def highlight_answers(context: str, answers: Mapping[str, Answer]) -> list[Stretch]:
    """Cut the passage wherever an answer starts or stops. Text that lies far from all of them becomes "…"."""
    spans = _locate_answers(context, answers)
    cuts = {0, len(context)}
    for span in spans.values():
        cuts |= {span.start, span.stop}

    stretches = []
    for start, stop in pairwise(sorted(cuts)):
        names = [name for name, span in spans.items() if start in span]
        text = context[start:stop]
        if not names:
            # With no mark at all, the start of the passage is what is shown.
            text = _shorten(text, keep_start=start > 0 or not spans, keep_end=stop < len(context))
        stretches.append(Stretch(" ".join(names), text))
    return stretches


def _locate_answers(context: str, answers: Mapping[str, Answer]) -> dict[str, range]:
    """Return the characters that each answer covers. One with no offset lies where it first occurs, if it does."""
    spans = {}
    for name, answer in answers.items():
        start = context.find(answer.text) if answer.start is None else answer.start
        if answer.text and start >= 0:
            spans[name] = range(start, start + len(answer.text))
    return spans


def _shorten(text: str, keep_start: bool, keep_end: bool) -> str:
    """Cut a long text down to whole words at the ends that are to be kept."""
    if len(text) <= 3 * _CHARACTERS_BESIDE_A_MARK:
        return text
    first_words = text[:_CHARACTERS_BESIDE_A_MARK].rsplit(" ", 1)[0] if keep_start else ""
    last_words = text[-_CHARACTERS_BESIDE_A_MARK:].split(" ", 1)[-1] if keep_end else ""
    return f"{first_words} … {last_words}"
