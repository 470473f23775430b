"""A passage, cut into the stretches that two predictions mark."""

from collections.abc import Mapping
from itertools import pairwise

from subbench.core.example import Answer

_AROUND = 160  # Characters of the passage on each side of a mark.


def highlight_answers(context: str, answers: Mapping[str, Answer]) -> list[tuple[str, str]]:
    """Each stretch, with the names of the answers that cover it. What lies far from all of them becomes "…".

    An answer with no offset is marked where it first occurs, if it does.
    """
    starts = {name: context.find(a.text) if a.start is None else a.start for name, a in answers.items() if a.text}
    spans = {name: (start, start + len(answers[name].text)) for name, start in starts.items() if start >= 0}
    stretches = []
    for start, stop in pairwise(sorted({0, len(context), *(end for span in spans.values() for end in span)})):
        names, text = [name for name, span in spans.items() if span[0] <= start < span[1]], context[start:stop]
        if not names and len(text) > 3 * _AROUND:
            head, tail = text[:_AROUND].rsplit(" ", 1)[0], text[-_AROUND:].split(" ", 1)[-1]
            text = f"{head if start or not spans else ''} … {tail if stop < len(context) else ''}"
        stretches.append((" ".join(names), text))
    return stretches
