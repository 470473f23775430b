"""Refuses users' data that would be counted and scored by the rules of another language."""

import string
from collections.abc import Sequence

from subbench.core.errors import SubbenchError
from subbench.core.example import Example
from subbench.core.text import assumed_language, composed, is_unspaced

_SAMPLED_EXAMPLES = 200
_ENGLISH_WORDS = frozenset({"the", "and", "that", "with", "this", "you"})
"""These are about a tenth of English prose, and no words of other languages."""
_ENGLISH_QUESTION_WORDS = _ENGLISH_WORDS | {"what", "which", "who", "whose", "when", "where", "why", "how", "does"}
_COMMON_WORDS_BY_LANGUAGE = {
    "de": "der die das den dem des und ist ein eine einer von zu mit auf im nicht sich wurde als auch bei nach aus",
    "es": "el la los las del que en un una por con para es se su al como fue",
    "fr": "le les de du et est une dans qui sur pour au aux avec pas il",
    "id": "yang dan dari ini itu dengan untuk pada adalah dalam",
    "it": "di che della delle dei gli nel nella sono alla",
    "nl": "het een van dat op te voor zijn niet werd aan",
    "pt": "da em um uma com os dos na ao foi",
    "sv": "och att som av det og til med har",
}
_FOREIGN_WORDS = frozenset(" ".join(_COMMON_WORDS_BY_LANGUAGE.values()).split())

_FEWEST_WORDS = 100
_LEAST_FOREIGN_SHARE = 0.1
_FEWEST_DISTINCT_FOREIGN_WORDS = 8
_FOREIGN_WORDS_FOR_AN_ENGLISH_ONE = 5

_FEWEST_WORDS_TO_MISS_ENGLISH = 2000
_LEAST_ENGLISH_SHARE = 0.015


def check_language(examples: Sequence[Example], stated_language: str, name: str) -> None:
    """Raise `SubbenchError` if the examples are plainly not in the stated language, or in English if none is stated."""
    sample = examples[:: max(1, len(examples) // _SAMPLED_EXAMPLES)]
    sample = [example for example in sample if isinstance(example.context, str) and isinstance(example.question, str)]
    languages = [assumed_language(example.context) for example in sample]
    unspaced_languages = [language for language in languages if is_unspaced(language)]
    if len(unspaced_languages) > len(sample) / 2:
        if stated_language and not is_unspaced(stated_language):
            raise SubbenchError(
                f"{name} is written without spaces, which '{stated_language}' is not. "
                f"Give --language {unspaced_languages[0]}."
            )
    elif not stated_language and _is_plainly_not_english(sample):
        raise SubbenchError(
            f"{name} doesn't look like English, and scoring depends on the language. "
            "Give its code, as in --language de or FILE:language=de, or en if it is English."
        )


def _is_plainly_not_english(examples: Sequence[Example]) -> bool:
    """Logs and lists are English without its common words, so a lack of those proves little."""
    words = _split_words(" ".join(example.context for example in examples))
    english_count = sum(word.lower() in _ENGLISH_WORDS for word in words)
    if len(words) >= _FEWEST_WORDS and _has_many_foreign_words(words, english_count):
        return True
    lacks_english = len(words) > _FEWEST_WORDS_TO_MISS_ENGLISH and english_count < _LEAST_ENGLISH_SHARE * len(words)
    return lacks_english and not _has_english_questions(examples)


def _has_many_foreign_words(words: Sequence[str], english_count: int) -> bool:
    foreign_words = [word for word in words if _looks_foreign(word)]
    return (
        len(foreign_words) >= _LEAST_FOREIGN_SHARE * len(words)
        and len(foreign_words) >= _FOREIGN_WORDS_FOR_AN_ENGLISH_ONE * english_count
        and len(set(foreign_words)) >= _FEWEST_DISTINCT_FOREIGN_WORDS
    )


def _looks_foreign(word: str) -> bool:
    """Names, such as "Zoë", and symbols, such as "μm", are at home in English too."""
    if word.isascii():
        return word in _FOREIGN_WORDS
    is_name_or_symbol = len(word) < 3 or not word[0].isalpha() or word[0].isupper()
    return not is_name_or_symbol and any(letter.isalpha() and not letter.isascii() for letter in word)


def _has_english_questions(examples: Sequence[Example]) -> bool:
    questions = [_split_words(example.question.lower()) for example in examples]
    english_count = sum(not _ENGLISH_QUESTION_WORDS.isdisjoint(words) for words in questions)
    return english_count >= len(questions) / 4


def _split_words(text: str) -> list[str]:
    return [word.strip(string.punctuation) for word in composed(text).split()]
