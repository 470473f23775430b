"""A dataset and a model whose scores can be worked out by hand."""

import os
import time
from collections import Counter
from dataclasses import dataclass

from subbench import Answer, Example, monitor, option

RUNS = []
"""The (sample, test, seed) of each cell that a `Parrot` trained in this process."""


def example(name, words, **changes):
    """Its answer is the first `words` words of its context."""
    context = f"{name} two three four five six"
    answer = Answer(" ".join(context.split()[:words]), 0)
    return Example(**{"id": name, "context": context, "question": "What?", "answers": (answer,), **changes})


def examples(prefix, short, long):
    return tuple(example(f"{prefix}{number}", 1 if number < short else 3) for number in range(short + long))


@dataclass(frozen=True)
class Toy:
    """Answers are one word long or three."""

    train: tuple = examples("train", 60, 40)
    test: tuple = examples("test", 6, 4)
    name: str = "toy"

    def load(self, split):
        return getattr(self, split)


@dataclass(frozen=True)
class Parrot:
    """Answers with the context's first words: as many as most of its training answers had."""

    name: str = "parrot"
    on_long: str = option("answer", "What it does when trained on long answers.")
    seconds: float = option(0.0, "How long training takes.")

    def fingerprint(self):
        return "1"

    def load(self):
        return self

    def run(self, sample, test, seed):
        RUNS.append((list(sample), list(test), seed))
        words = Counter(len(e.answer.text.split()) for e in sample if e.answer).most_common(1)[0][0]
        monitor.record(process=os.getpid(), threads=os.environ.get("OMP_NUM_THREADS"))
        for step in range(10):
            time.sleep(self.seconds / 10)
            monitor.progress("training", (step + 1) / 10)
        if words > 1:
            match self.on_long:
                case "raise":
                    raise ValueError("too long")
                case "die":
                    os._exit(9)
                case "hang":
                    time.sleep(60)
                case "skip":
                    test = test[1:]
        return [" ".join(e.context.split()[:words]) for e in test]


def scores(results, metric="f1"):
    return {(row["trained_on"], row["tested_on"]): row["score"] for row in results.rows if row["metric"] == metric}
