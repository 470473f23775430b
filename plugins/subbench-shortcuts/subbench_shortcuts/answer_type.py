"""Sorts answers by their form."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Self

from subbench import AxisDefaults, Example, SubbenchError

_MONTHS = "January February March April May June July August September October November December"
_MONTH = "|".join(f"{month}|{month[:3]}\\.?" for month in _MONTHS.split())
_NUMERAL = (
    "zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|(?:thir|four|fif|six|seven|eigh|nine)teen|"
    "(?:twen|thir|for|fif|six|seven|eigh|nine)ty|(?:dozen|hundred|thousand|million|billion|trillion)s?|half"
)
_LEADING_QUALIFIERS = re.compile(
    r"^(?:(?:the|a|an|in|on|by|at|from|between|since|until|before|after|during|early|mid|late|about|around|circa|c\.|"
    r"approximately|roughly|nearly|almost|over|under|some|only|just|up to|least|(?:more|less|fewer) than)[ -])+",
    re.IGNORECASE,
)
_DATE_PART = (
    rf"(?:1\d{{3}}|20\d\d)(?:'?s)?|\d0s|{_MONTH}|Sept\.?|(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day|"
    r"\w+(?:th|st|nd|rd)[ -](?:[Cc]entur(?:y|ies)|millennium)|[\d,]+ ?(?:BCE?|AD|CE)|AD \d+|\d\d?[/.]\d\d?[/.]\d{2,4}"
)
_WORDS_INSIDE_DATES = r"\d\d?(?:st|nd|rd|th)?|of|to|and|or|the|early|late|BCE?|AD|CE"
_DATE = re.compile(rf"(?<!\w)(?:{_DATE_PART})(?!\w)")
_DATE_FILLER = re.compile(rf"(?<!\w)(?:{_WORDS_INSIDE_DATES})(?!\w)|[\s,.\-–/]")
_NUMBER = re.compile(rf"(?:US)?[$£€¥#~−+-]? ?\.?\d|(?:{_NUMERAL})\b(?! of\b)", re.IGNORECASE)  # noqa: RUF001
_WORDS_INSIDE_NAMES = frozenset(
    {"of", "the", "and", "for", "de", "la", "du", "von", "van", "der", "al", "in", "on", "&"}
)
_MOST_WORDS_IN_A_NUMBER = 5


def answer_type(answer: str) -> str:
    """Return "number", "date", "name" or "other". A qualifier such as "about" or "in the" is passed over."""
    bare_answer = answer.strip(" \n\t\"'“”(),;").removesuffix(".")
    phrase = _LEADING_QUALIFIERS.sub("", bare_answer)
    if _is_date(phrase):
        return "date"
    words = phrase.split()
    main_words = [word for word in words if word not in _WORDS_INSIDE_NAMES and word[0].isalpha()]
    is_capitalised = bool(main_words) and all(word[0].isupper() for word in main_words)
    is_long_name = is_capitalised and len(main_words) > 1  # "20th Century Fox" is no number, but "Two" is.
    if _NUMBER.match(phrase) and len(words) <= _MOST_WORDS_IN_A_NUMBER and not is_long_name:
        return "number"
    return "name" if is_capitalised else "other"


def _is_date(phrase: str) -> bool:
    """Say whether the phrase has a part of a date, and nothing else but what joins such parts."""
    if not _DATE.search(phrase):
        return False
    rest = _DATE.sub("", phrase)
    return not _DATE_FILLER.sub("", rest)


@dataclass(frozen=True)
class AnswerType(AxisDefaults):
    """Whether the answer is a number, a date, a name or other. English only."""

    name: str = "answer_type"
    learns_rules = False
    phrase = "whose type of answer is {}"
    rules: ClassVar = {
        "number": "starts with a figure or numeral",
        "date": "a date, year or century",
        "name": "all capitalised",
        "other": "any other answer",
    }

    def fit(self, examples: Sequence[Example]) -> Self:
        return self

    def assign(self, examples: Sequence[Example]) -> list[str | None]:
        other_languages = {example.language for example in examples} - {"en"}
        if other_languages:
            language = min(other_languages)
            raise SubbenchError(f"The axis '{self.name}' knows only English, and these answers are in '{language}'.")
        return [answer_type(example.answer.text) if example.answer else None for example in examples]
