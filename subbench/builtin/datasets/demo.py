"""A generated dataset: short accounts of invented towns."""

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

# A sentence, its question, and the short and the long form of its answer.
_FACTS = (
    ("The town was founded by {}.", "Who founded {town}?", "{trade}", "{trade} from the {kind} {place}"),
    ("Its people mostly sell {}.", "What do people sell in {town}?", "{good}", "{good} from the {kind} {place}"),
    ("The fair is held in {}.", "When is the fair of {town} held?", "{month}", "{month} after the first {event}"),
    ("The walls were destroyed by {}.", "What destroyed the walls of {town}?", "{event}", "{event} in the year {year}"),
    (
        "The council meets in the {}.",
        "Where does the council of {town} meet?",
        "{place}",
        "{place} near the {kind} gate",
    ),
)
_TOWNS = {"train": 400, "test": 80}


@dataclass(frozen=True)
class Demo:
    """Generated questions about invented towns. Needs no download."""

    name: str = "demo"
    note: str = "The demo's data is generated. It shows how subbench works, and says nothing about real text."

    def load(self, split: Split) -> list[Example]:
        return [example for number in range(_TOWNS[split]) for example in _town(f"{split}-{number}")]


def _town(key: str) -> list[Example]:
    # Only `random()` is promised to stay the same from one version of Python to the next.
    draw = Random(key).random

    def pick(words: tuple[str, ...]) -> str:
        return words[int(draw() * len(words))]

    town = pick(_STARTS) + pick(_ENDS)
    context, asked = f"{town} is a small town.", []
    for sentence, question, short, long in sorted(_FACTS, key=lambda _: draw()):
        text = (short if draw() < 0.55 else long).format(
            trade=pick(_TRADES),
            good=pick(_GOODS),
            month=pick(_MONTHS),
            event=pick(_EVENTS),
            place=pick(_PLACES),
            kind=pick(_KINDS),
            year=1200 + int(draw() * 600),
        )
        asked.append((question.format(town=town), Answer(text, len(context) + 1 + sentence.index("{}"))))
        context += " " + sentence.format(text)
    return [
        Example(f"{key}-{number}", context, question, (answer,), title=key)
        for number, (question, answer) in enumerate(asked)
    ]
