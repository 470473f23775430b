"""Says when two values of a field are the same category."""

import json
import re
import unicodedata
from collections.abc import Mapping

from subbench.core.text import composed
from subbench.data.layouts.values import NO_VALUE, as_text

_INVISIBLE = re.compile("[\u00ad\u200b-\u200f\u202a-\u202e\u2060\ufeff]")
_FULL_OR_HALF_WIDTH = re.compile("[\uff01-\uffee]+")


def category_key(value: object) -> str | None:
    """Return what all spellings of one category have in common, or None for no value.

    Letter case, spacing, invisible characters, a letter's width and the way an accent is saved don't count, and 1,
    1.0 and "1" are equal. Lists and dicts are compared by their JSON. None and the texts of `NO_VALUE` are no value.
    """
    if isinstance(value, Mapping | list | tuple):
        return json.dumps(value, sort_keys=True, ensure_ascii=False, default=str)
    spelling = category_spelling(value)
    if not spelling.isascii():
        spelling = _INVISIBLE.sub("", spelling).strip()
        # NFKC of the whole text would make one category of 10² and 102.
        spelling = _FULL_OR_HALF_WIDTH.sub(lambda letters: unicodedata.normalize("NFKC", letters[0]), spelling)
    if spelling in NO_VALUE:
        return None
    return composed(" ".join(spelling.casefold().split()))


def category_spelling(value: object) -> str:
    """Return a single value as text, less what depends on the file's format, such as the `.0` of a whole number."""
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
