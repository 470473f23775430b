"""Sorts answers by their form."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Self

from subbench import Example, SubbenchError

_MONTHS = "January February March April May June July August September October November December"
_MONTH = "|".join(f"{month}|{month[:3]}\\.?" for month in _MONTHS.split())
_NUMERAL = (
    "zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|(?:thir|four|fif|six|seven|eigh|nine)teen|"
    "(?:twen|thir|for|fif|six|seven|eigh|nine)ty|(?:dozen|hundred|thousand|million|billion|trillion)s?|half"
)
_HEDGES = re.compile(
    r"^(?:(?:the|a|an|in|on|by|at|from|between|since|until|before|after|during|early|mid|late|about|around|circa|c\.|"
    r"approximately|roughly|nearly|almost|over|under|some|only|just|up to|least|(?:more|less|fewer) than)[ -])+",
    re.IGNORECASE,
)
_DATE_PART = (
    rf"(?:1\d{{3}}|20\d\d)(?:'?s)?|\d0s|{_MONTH}|Sept\.?|(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day|"
    r"\w+(?:th|st|nd|rd)[ -](?:[Cc]entur(?:y|ies)|millennium)|[\d,]+ ?(?:BCE?|AD|CE)|AD \d+|\d\d?[/.]\d\d?[/.]\d{2,4}"
)
_DATE_GLUE = r"\d\d?(?:st|nd|rd|th)?|of|to|and|or|the|early|late|BCE?|AD|CE"
_DATE = re.compile(rf"(?<!\w)(?:{_DATE_PART})(?!\w)")
_GLUE = re.compile(rf"(?<!\w)(?:{_DATE_GLUE})(?!\w)|[\s,.\-–/]")
_NUMBER = re.compile(rf"(?:US)?[$£€¥#~−+-]? ?\.?\d|(?:{_NUMERAL})\b(?! of\b)", re.IGNORECASE)  # noqa: RUF001
_NAME_GLUE = frozenset({"of", "the", "and", "for", "de", "la", "du", "von", "van", "der", "al", "in", "on", "&"})
_NUMBER_WORDS = 5


def answer_type(answer: str) -> str:
    core = _HEDGES.sub("", answer.strip(" \n\t\"'“”(),;").removesuffix("."))
    words = core.split()
    if _DATE.search(core) and not _GLUE.sub("", _DATE.sub("", core)):
        return "date"
    capitals = [word[0].isupper() for word in words if word not in _NAME_GLUE and word[0].isalpha()]
    named = bool(capitals) and all(capitals)
    if _NUMBER.match(core) and len(words) <= _NUMBER_WORDS and not (named and len(capitals) > 1):
        return "number"
    return "name" if named else "other"


@dataclass(frozen=True)
class AnswerType:
    """Whether the answer is a number, a date, a name or other. English only."""

    name: str = "answer_type"
    learns_rules: ClassVar = False
    rules: ClassVar = {
        "number": "starts with a figure or numeral",
        "date": "a date, year or century",
        "name": "all capitalised",
        "other": "any other answer",
    }

    def fit(self, examples: Sequence[Example]) -> Self:
        return self

    def assign(self, examples: Sequence[Example]) -> list[str | None]:
        for language in {example.language for example in examples} - {"en"}:
            raise SubbenchError(f"The axis '{self.name}' knows only English, and these answers are in '{language}'.")
        return [answer_type(example.answer.text) if example.answer else None for example in examples]
