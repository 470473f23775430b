"""Words, tokens and sentences, as the axes and metrics count them."""

import re
import string
from bisect import bisect_right
from functools import lru_cache

import sentencex

# Marks inside a word ("don't", "3.5", "well-known") don't split it.
_TOKEN = re.compile(r"\w+(?:[-'’.,]\w+)*|[^\w\s]")
_ARTICLES = re.compile(r"\b(?:a|an|the)\b")
_DROP_PUNCTUATION = str.maketrans("", "", string.punctuation)


def count_words(text: str) -> int:
    """Words are separated by whitespace."""
    return len(text.split())


def tokens_before(text: str, offset: int) -> int:
    """The words and punctuation marks before the one that holds the character at `offset`."""
    return bisect_right(_token_ends(text), offset)


def sentences_before(text: str, offset: int) -> int:
    """The sentences before the one that holds the character at `offset`."""
    return bisect_right(_sentence_ends(text), offset)


def normalized_words(text: str) -> list[str]:
    """The words that SQuAD's scoring compares: lower case, with no punctuation and no articles."""
    return _ARTICLES.sub(" ", text.lower().translate(_DROP_PUNCTUATION)).split()


@lru_cache(maxsize=1024)
def _token_ends(text: str) -> list[int]:
    return [token.end() for token in _TOKEN.finditer(text)]


@lru_cache(maxsize=1024)
def _sentence_ends(text: str) -> list[int]:
    # A paragraph break comes back as a segment of its own, and is no sentence.
    segments = sentencex.get_sentence_boundaries("en", text)
    return [segment["end_index"] for segment in segments if segment["text"].strip()]
