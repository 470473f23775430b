"""Says when two values of a field are the same category."""

import json
import re
from collections.abc import Mapping

from subbench.core.text import composed
from subbench.data.layouts.values import NO_NUMBER, as_text


def category_key(value: object) -> str | None:
    """What all spellings of one category have in common, or None for no value.

    Letter case, spacing and the way an accent is saved don't count, and 1, 1.0 and "1" are equal. Lists and dicts
    are compared by their JSON. None, blank text, R's `NA` and NumPy's `nan` or `NaN` are no value.
    """
    if isinstance(value, Mapping | list | tuple):
        return json.dumps(value, sort_keys=True, ensure_ascii=False, default=str)
    spelling = category_spelling(value)
    if spelling in NO_NUMBER:
        return None
    return composed(" ".join(spelling.casefold().split()))


def category_spelling(value: object) -> str:
    """A single value as text, less what depends on the file's format, such as the `.0` of a whole number."""
    if value is None:
        return ""
    try:
        text = as_text(value, "value")
    except TypeError:
        text = str(value)
    text = composed(text).strip()
    if text.lower() in ("true", "false"):
        return text.lower()
    return re.sub(r"^(-?[0-9]+)\.0$", r"\1", text)
