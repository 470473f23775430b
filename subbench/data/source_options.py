"""Parses the options of users' own data: --language, --encoding and --columns."""

import codecs
import re
from collections.abc import Mapping
from typing import Any

from subbench.core.text import composed

COLUMNS = ("id", "title", "context", "question", "answer", "answers", "answer_start")
_LANGUAGE_TAG = re.compile(r"(?P<language>[a-z]{2,3})([-_]\w+)*")
_SHORT_CODES = {"eng": "en", "deu": "de", "spa": "es", "vie": "vi", "ara": "ar", "zho": "zh", "jpn": "ja", "tha": "th"}
_BETWEEN_PAIRS = re.compile(r"[,/](?=[^,/=]*=)")
"""A comma or a slash that no "=" follows is a part of a column's name."""


def parse_language(tag: Any) -> str:
    """Return a language's short code: "zh-CN", "ZH" and "zho" all give "zh"."""
    match = _LANGUAGE_TAG.fullmatch(str(tag).lower())
    if not match:
        raise ValueError("give a code such as en, de or zh")
    return _SHORT_CODES.get(match["language"], match["language"])


def parse_encoding(name: Any) -> str:
    """Return Python's own name for a text encoding."""
    try:
        "".encode(str(name))  # `lookup` alone would also take codecs that are not for text, such as "zip".
    except (LookupError, ValueError):
        raise ValueError("give a name such as utf-8, cp1252, utf-16 or gb18030") from None
    return codecs.lookup(str(name)).name


def parse_columns(value: Any) -> str:
    """Return a value of --columns as "question=Frage,context=Text", which is how a store keeps it."""
    return ",".join(f"{column}={user_name}" for column, user_name in parse_column_pairs(value).items())


def parse_column_pairs(value: Any) -> dict[str, str]:
    """Return the user's name for some of `COLUMNS`, from text, a list or a dict. A pair may be either way round."""
    if isinstance(value, Mapping):
        value = [f"{left}={right}" for left, right in value.items()]
    text = ",".join(value) if isinstance(value, list | tuple) else str(value)
    user_names = {}
    for pair in _BETWEEN_PAIRS.split(text):
        left, _, right = map(str.strip, pair.partition("="))
        if normalize_name(left) not in COLUMNS:
            left, right = right, left
        column = normalize_name(left)
        if column not in COLUMNS or not right or column in user_names:
            raise ValueError(
                f"write pairs such as question=Frage,context=Text, once each for any of {', '.join(COLUMNS)}"
            )
        user_names[column] = right
    return user_names


def normalize_name(column: object) -> str:
    """Return what the spellings of a column's name have in common: "Answer Start" gives "answer_start"."""
    name = composed(str(column)).replace("\ufeff", "").strip().casefold()
    return re.sub(r"[\s_-]+", "_", name)
