"""Finds words, tokens and sentences, as the axes and metrics count them in each language."""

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
_UNSPACED_SCRIPTS = {
    "ja": r"\p{Hiragana}\p{Katakana}",
    "zh": r"\p{Han}",
    "th": r"\p{Thai}",
    "lo": r"\p{Lao}",
    "km": r"\p{Khmer}",
    "my": r"\p{Myanmar}",
}
_UNSPACED_CHARACTER = f"[{''.join(_UNSPACED_SCRIPTS.values())}]"
_UNSPACED_SHARE = 0.2  # A text with no more of such characters than this only quotes them.
_UNSPACED_WORD = rf"{_UNSPACED_CHARACTER}\p{{M}}*|[\S--{_UNSPACED_CHARACTER}]+"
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
_CACHED_CONTEXTS = 1 << 15  # More than SQuAD has.


def composed(text: str) -> str:
    """Return the text with each accent in one form, whichever way it was saved. Offsets don't carry over."""
    return unicodedata.normalize("NFC", text)


def is_unspaced(language: str) -> bool:
    """Say whether the language puts no spaces between its words."""
    return language in _UNSPACED_SCRIPTS


@lru_cache(maxsize=64)  # A passage is counted once for each of its questions.
def count_words(text: str, language: str = "en") -> int:
    """Count the words. In a script without spaces, each character is one."""
    if language in _UNSPACED_SCRIPTS:
        return len(_unspaced_words(text))
    return len(text.split())


def tokens_before(text: str, offset: int, language: str = "en") -> int:
    """Count the words and punctuation marks before the one that holds the character at `offset`."""
    return bisect_right(token_ends(text, language), offset)


def sentences_before(text: str, offset: int, language: str = "en") -> int:
    """Count the sentences before the one that holds the character at `offset`."""
    return bisect_right(sentence_ends(text, language), offset)


def tokens(text: str, language: str = "en") -> list[str]:
    """Split the text into words and punctuation marks."""
    return [text[start:end].lstrip() for start, end in pairwise([0, *token_ends(text, language)])]


@lru_cache(maxsize=1 << 16)
def normalized_words(text: str, language: str = "en") -> tuple[str, ...]:
    """Return the words that scoring compares: in lower case, without punctuation or articles.

    The rules are SQuAD's for English, and MLQA's for other languages.
    """
    text = composed(text).lower()
    text = _drop_punctuation(text, language)
    if language in _ARTICLES:
        text = _ARTICLES[language].sub(" ", text)
    if language in _UNSPACED_SCRIPTS:
        return tuple(_compile(_UNSPACED_WORD).findall(text))
    return tuple(text.split())


def _drop_punctuation(text: str, language: str) -> str:
    if language == "en":
        return text.translate(_DROP_ASCII_PUNCTUATION)
    return str(_compile(_PUNCTUATION).sub("", text))


@lru_cache(maxsize=_CACHED_CONTEXTS)
def assumed_language(context: str) -> str:
    """Return the language of a text that states none: English, unless it is in a script that has no spaces."""
    if context.isascii():
        return "en"
    unspaced_characters = _compile(_UNSPACED_CHARACTER).findall(context)
    if len(unspaced_characters) <= _UNSPACED_SHARE * len(context):
        return "en"
    return next(language for language, script in _UNSPACED_SCRIPTS.items() if _compile(f"[{script}]").search(context))


def _unspaced_words(text: str) -> list[str]:
    return [word for word in _compile(_UNSPACED_WORD).findall(text) if any(map(str.isalnum, word))]


@lru_cache(maxsize=_CACHED_CONTEXTS)
def token_ends(text: str, language: str = "en") -> "array[int]":
    """Return the offset at which each word and each punctuation mark ends."""
    letter = rf"[\w--{_UNSPACED_CHARACTER}]" if language in _UNSPACED_SCRIPTS else r"\w"
    spaced_tokens = _compile(rf"\s*+(?:{_TOKEN.format(letter)}\p{{M}}*)").findall(text)
    return array("i", accumulate(map(len, spaced_tokens)))


@lru_cache(maxsize=_CACHED_CONTEXTS)
def sentence_ends(text: str, language: str = "en") -> list[int]:
    """Return the offset at which each sentence ends."""
    # A paragraph break comes back as a segment of its own, and is no sentence.
    segments = sentencex.get_sentence_boundaries(language, text)
    return [segment["end_index"] for segment in segments if segment["text"].strip()]


@cache
def _compile(pattern: str) -> Any:
    import regex  # Unlike `re`, it knows scripts, and takes a vowel sign to be part of its word.

    return regex.compile(pattern, regex.V1)
