"""Words, tokens and sentences, as the axes and metrics count them in each language."""

import re
import string
import unicodedata
from array import array
from bisect import bisect_right
from functools import cache, lru_cache
from itertools import accumulate, pairwise
from typing import Any

import sentencex

# Scripts that put no spaces between words. Each of their characters counts as a word, as in MLQA.
_UNSPACED = {
    "ja": r"\p{Hiragana}\p{Katakana}",
    "zh": r"\p{Han}",
    "th": r"\p{Thai}",
    "lo": r"\p{Lao}",
    "km": r"\p{Khmer}",
    "my": r"\p{Myanmar}",
}
_CHARACTER = f"[{''.join(_UNSPACED.values())}]"
_UNSPACED_SHARE = 0.2
_UNSPACED_WORD = rf"{_CHARACTER}\p{{M}}*|[\S--{_CHARACTER}]+"
# Marks inside a word ("don't", "3.5", "well-known") don't split it.
_TOKEN = r"{0}+(?:[-'’.,]{0}+)*|\S"
_PUNCTUATION = rf"[\p{{P}}{re.escape(string.punctuation)}]"
_DROP_ASCII_PUNCTUATION = str.maketrans("", "", string.punctuation)
_ARTICLES = {
    "en": re.compile(r"\b(?:a|an|the)\b"),
    "de": re.compile(r"\b(?:d(?:er|ie|as|en|em|es)|ein(?:e[nmsr]?)?)\b"),
    "es": re.compile(r"\b(?:el|las?|los|un|unas?|unos)\b"),
    "vi": re.compile(r"\b(?:của|là|cái|chiếc|những)\b"),
    "ar": re.compile("\u0627\u0644"),  # MLQA's script drops it inside words too, and scores must compare.
}
_CONTEXTS = 1 << 15  # More than SQuAD has.


def composed(text: str) -> str:
    """For comparing texts: an accent is the same whichever way it was saved. Offsets don't carry over."""
    return unicodedata.normalize("NFC", text)


def is_unspaced(language: str) -> bool:
    return language in _UNSPACED


@lru_cache(maxsize=64)  # A passage is counted once for each of its questions.
def count_words(text: str, language: str = "en") -> int:
    return len(text.split() if language not in _UNSPACED else _unspaced_words(text))


def tokens_before(text: str, offset: int, language: str = "en") -> int:
    """The words and punctuation marks before the one that holds the character at `offset`."""
    return bisect_right(token_ends(text, language), offset)


def sentences_before(text: str, offset: int, language: str = "en") -> int:
    """The sentences before the one that holds the character at `offset`."""
    return bisect_right(sentence_ends(text, language), offset)


def tokens(text: str, language: str = "en") -> list[str]:
    """The words and punctuation marks that `token_ends` finds."""
    return [text[start:end].lstrip() for start, end in pairwise([0, *token_ends(text, language)])]


@lru_cache(maxsize=1 << 16)
def normalized_words(text: str, language: str = "en") -> tuple[str, ...]:
    """What scoring compares: lower case, no punctuation, no articles. By SQuAD's rules for English, else MLQA's."""
    text = composed(text).lower()
    text = text.translate(_DROP_ASCII_PUNCTUATION) if language == "en" else _compiled(_PUNCTUATION).sub("", text)
    if language in _ARTICLES:
        text = _ARTICLES[language].sub(" ", text)
    return tuple(_compiled(_UNSPACED_WORD).findall(text) if language in _UNSPACED else text.split())


@lru_cache(maxsize=_CONTEXTS)
def assumed_language(context: str) -> str:
    """For text of no stated language: English, unless it is in a script that has no spaces."""
    if context.isascii() or len(_compiled(_CHARACTER).findall(context)) <= _UNSPACED_SHARE * len(context):
        return "en"
    return next(language for language, script in _UNSPACED.items() if _compiled(f"[{script}]").search(context))


def _unspaced_words(text: str) -> list[str]:
    return [word for word in _compiled(_UNSPACED_WORD).findall(text) if any(map(str.isalnum, word))]


@lru_cache(maxsize=_CONTEXTS)
def token_ends(text: str, language: str = "en") -> "array[int]":
    """Where each word and each punctuation mark ends."""
    letter = rf"[\w--{_CHARACTER}]" if language in _UNSPACED else r"\w"
    spaced_tokens = _compiled(rf"\s*+(?:{_TOKEN.format(letter)}\p{{M}}*)").findall(text)
    return array("i", accumulate(map(len, spaced_tokens)))


@lru_cache(maxsize=_CONTEXTS)
def sentence_ends(text: str, language: str = "en") -> list[int]:
    """Where each sentence ends."""
    # A paragraph break comes back as a segment of its own, and is no sentence.
    segments = sentencex.get_sentence_boundaries(language, text)
    return [segment["end_index"] for segment in segments if segment["text"].strip()]


@cache
def _compiled(pattern: str) -> Any:
    import regex  # Unlike `re`, it knows scripts, and takes a vowel sign to be part of its word.

    return regex.compile(pattern, regex.V1)
