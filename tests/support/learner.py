"""Generated data with two fields, and a model that is right as often as it has seen one of them."""

import random
from collections import Counter
from dataclasses import dataclass

from fakes import Toy

from subbench import Answer, Example


def linked(link=0.85, train=2000, test=2000, prefix=""):
    """`colour` and `shape` go together with the chance `link`. A question names both."""
    chance = random.Random(0)

    def make(name):
        is_red = chance.random() < 0.5
        colour = "red" if is_red else "blue"
        shape = "round" if is_red == (chance.random() < link) else "square"
        fields = {"colour": colour, "shape": shape}
        return Example(name, f"{name} wrong", f"{colour} {shape}", (Answer(name, 0),), fields=fields)

    return Toy(tuple(make(f"{prefix}train{n}") for n in range(train)), tuple(make(f"test{n}") for n in range(test)))


@dataclass(frozen=True)
class Learner:
    """It is right with the chance 0.2 + 0.7 × the share of its sample that has the question's word at `position`."""

    name: str = "learner"
    position: int = 0

    def fingerprint(self):
        return "1"

    def load(self):
        return self

    def run(self, sample, test, seed):
        seen = Counter(example.question.split()[self.position] for example in sample)
        answers = []
        for example in test:
            share = seen[example.question.split()[self.position]] / len(sample)
            is_right = random.Random(f"{example.id} {seed}").random() < 0.2 + 0.7 * share
            answers.append(example.id if is_right else "wrong")
        return answers


BY_COLOUR = Learner("by-colour", 0)
BY_SHAPE = Learner("by-shape", 1)
