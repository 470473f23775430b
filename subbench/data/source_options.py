"""Parses the options of users' own data."""

import codecs
import re
from collections.abc import Mapping
from typing import Any

from subbench.core.text import composed

COLUMNS = ("id", "title", "context", "question", "answer", "answers", "answer_start")
_TWO_LETTERS = {"eng": "en", "deu": "de", "spa": "es", "vie": "vi", "ara": "ar", "zho": "zh", "jpn": "ja", "tha": "th"}


def language_code(code: Any) -> str:
    """'zh-CN' and 'ZH' are 'zh'."""
    if not (found := re.fullmatch(r"([a-z]{2,3})([-_]\w+)*", str(code).lower())):
        raise ValueError("give a code such as en, de or zh")
    return _TWO_LETTERS.get(found[1], found[1])


def encoding_name(name: Any) -> str:
    try:
        "".encode(str(name))
    except (LookupError, ValueError):
        raise ValueError("give a name such as utf-8, cp1252, utf-16 or gb18030") from None
    return codecs.lookup(str(name)).name


def name_of(column: object) -> str:
    """What the spellings of a column's name have in common."""
    return re.sub(r"[\s_-]+", "_", composed(str(column)).replace("\ufeff", "").strip().casefold())


def column_map(value: Any) -> str:
    """As OURS=THEIRS,..., which is how a store keeps it."""
    return ",".join(f"{ours}={theirs}" for ours, theirs in parse_column_pairs(value).items())


def parse_column_pairs(value: Any) -> dict[str, str]:
    """Their name for each of our columns, from OURS=THEIRS,..., from a dict, or from pairs the other way round."""
    text = ",".join(f"{key}={name}" for key, name in value.items()) if isinstance(value, Mapping) else value
    pairs = {}
    for pair in re.split(r"[,/](?=[^,/=]*=)", ",".join(text) if isinstance(text, list | tuple) else str(text)):
        ours, _, theirs = map(str.strip, pair.partition("="))
        if name_of(ours) not in COLUMNS:
            ours, theirs = theirs, ours
        if name_of(ours) not in COLUMNS or not theirs or name_of(ours) in pairs:
            raise ValueError(
                f"write pairs such as question=Frage,context=Text, once each for any of {', '.join(COLUMNS)}"
            )
        pairs[name_of(ours)] = theirs
    return pairs
