"""Generates the demo dataset: short accounts of invented towns."""

from dataclasses import dataclass
from random import Random

from subbench.core.contracts import Split
from subbench.core.example import Answer, Example

_STARTS = ("Al", "Bren", "Cor", "Dun", "El", "Fen", "Gal", "Hol", "Ken", "Lor", "Mar", "Nor", "Pen", "Ros", "Tor")
_ENDS = ("bury", "dale", "ford", "gate", "ham", "mouth", "stead", "ton", "wick", "worth")
_GOODS = ("wool", "salt", "timber", "copper", "honey", "barley", "glass", "leather", "cheese", "silk", "coal")
_PLACES = ("mill", "harbour", "abbey", "market", "bridge", "school", "tower", "prison", "library", "well")
_KINDS = ("old", "northern", "ruined", "narrow", "royal", "wooden", "southern", "great", "hidden", "eastern")
_TRADES = ("farmers", "monks", "sailors", "miners", "soldiers", "merchants", "weavers", "hunters", "pilgrims")
_EVENTS = ("fire", "flood", "war", "famine", "plague", "storm", "siege", "drought", "earthquake")
_MONTHS = ("January", "March", "April", "June", "July", "August", "October", "December")


@dataclass(frozen=True)
class _Fact:
    """The templates of a sentence, of the question on it, and of two answers that can fill its gap."""

    sentence: str
    question: str
    short_answer: str
    long_answer: str


_FACTS = (
    _Fact("The town was founded by {}.", "Who founded {town}?", "{trade}", "{trade} from the {kind} {place}"),
    _Fact("Its people mostly sell {}.", "What do people sell in {town}?", "{good}", "{good} from the {kind} {place}"),
    _Fact("The fair is held in {}.", "When is the fair of {town} held?", "{month}", "{month} after the first {event}"),
    _Fact(
        "The walls were destroyed by {}.",
        "What destroyed the walls of {town}?",
        "{event}",
        "{event} in the year {year}",
    ),
    _Fact(
        "The council meets in the {}.",
        "Where does the council of {town} meet?",
        "{place}",
        "{place} near the {kind} gate",
    ),
)
_SHORT_ANSWER_SHARE = 0.55
_TOWN_COUNTS = {"train": 400, "test": 80}


@dataclass(frozen=True)
class Demo:
    """Generated questions about invented towns. Needs no download."""

    name: str = "demo"
    note: str = "The demo's data is generated. It shows how subbench works, and says nothing about real text."

    def load(self, split: Split) -> list[Example]:
        examples = []
        for number in range(_TOWN_COUNTS[split]):
            examples += _generate_town(f"{split}-{number}")
        return examples


def _generate_town(title: str) -> list[Example]:
    """Return the questions on one town. The title is also the seed."""
    # Only `random()` is promised to stay the same from one version of Python to the next.
    draw = Random(title).random

    def pick(words: tuple[str, ...]) -> str:
        return words[int(draw() * len(words))]

    town = pick(_STARTS) + pick(_ENDS)
    context = f"{town} is a small town."
    answers_by_question = {}
    for fact in sorted(_FACTS, key=lambda _: draw()):
        template = fact.short_answer if draw() < _SHORT_ANSWER_SHARE else fact.long_answer
        text = template.format(
            trade=pick(_TRADES),
            good=pick(_GOODS),
            month=pick(_MONTHS),
            event=pick(_EVENTS),
            place=pick(_PLACES),
            kind=pick(_KINDS),
            year=1200 + int(draw() * 600),
        )
        context += " "
        start = len(context) + fact.sentence.index("{}")
        context += fact.sentence.format(text)
        answers_by_question[fact.question.format(town=town)] = Answer(text, start)
    return [
        Example(f"{title}-{number}", context, question, (answer,), title=title)
        for number, (question, answer) in enumerate(answers_by_question.items())
    ]
