"""A generated store the size of the paper's study: 680 cells by 10,570 test examples.

To keep one, run this file with `tests/support` on `PYTHONPATH`.
"""

import os
import random
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from fakes import Toy
from measuring import measured

import subbench
from subbench import Answer, Example, QuantileAxis

WORDS = [f"word{number}" for number in range(500)]


def generated(count, generator):
    for number in range(count):
        if number % 5 == 0:
            words = generator.choices(WORDS, k=generator.randint(40, 200))
        first = generator.randrange(len(words) - 12)
        answer = Answer(
            " ".join(words[first : first + generator.choice([1, 1, 2, 2, 3, 5, 9])]),
            len(" ".join(words[:first])) + bool(first),
        )
        question = " ".join(generator.choices(WORDS, k=generator.randint(4, 20)))
        yield Example(str(number), " ".join(words), question, (answer,), f"title {number * 48 // count}")


@dataclass(frozen=True)
class Learner:
    """The more it trains on, the more often it gives the gold answer."""

    golds: dict
    name: str = "learner"

    def fingerprint(self):
        return "1"

    def load(self):
        return self

    def run(self, sample, test, seed):
        luck = np.random.default_rng([seed, len(sample), int(sample[0].id)]).random(len(test))
        right = luck < 0.85 * len(sample) / (len(sample) + 40)
        return [self.golds[e.id] if ok else Answer(e.context[:5], 0) for e, ok in zip(test, right, strict=True)]


def write_store(out):
    """As in the paper, a five-way axis at 16 sizes, and six two-way axes at 50."""
    generator = random.Random(0)
    dataset = Toy(tuple(generated(3000, generator)), tuple(generated(10_570, generator)))
    usual = {"dataset": dataset, "seeds": 1, "control": False, "out": out, "quiet": True}
    usual["model"] = Learner({example.id: example.answer for example in dataset.test})
    five = QuantileAxis("question_type", lambda e: int(e.id) * 7 % 500, labels=("HUM", "LOC", "ENTY", "DESC", "NUM"))
    lengths = [f"{part}_length" for part in ("context", "question", "answer")]
    positions = [
        QuantileAxis(f"position_{k}", lambda e, k=k: e.answer.start % k, labels=("front", "back"))
        for k in (97, 301, 999)
    ]
    subbench.run(axis=five, sizes="10:160:10", **usual)
    subbench.run(axis=[*lengths, *positions], sizes="10:500:10", **usual)


@pytest.mark.slow
def test_a_store_of_the_papers_size_is_read_quickly(tmp_path):
    store = tmp_path / "store"
    support = Path(__file__).parents[1] / "support"
    subprocess.run([sys.executable, __file__, store], check=True, env=os.environ | {"PYTHONPATH": str(support)})
    assert len(list(store.glob("cells/*"))) == 680
    for limit, command in (3, ["leaderboard"]), (30, ["report", "--to", tmp_path / "report"]):
        _, seconds, gigabytes = measured(*command, store)
        print(f"{command[0]}: {seconds:.1f} s, {gigabytes:.2f} GB")
        assert seconds < limit
        assert gigabytes < 2
    assert (tmp_path / "report" / "index.html").stat().st_size < 10e6


if __name__ == "__main__":
    write_store(Path(sys.argv[1]))
