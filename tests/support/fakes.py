"""A dataset and a model whose scores can be worked out by hand."""

import os
import time
from collections import Counter
from dataclasses import dataclass

from subbench import Answer, Example, monitor, option


class Log(list):
    """It is pickled empty, so its entries are no part of the state of a model that writes to it."""

    def __reduce__(self):
        return Log, ()


RUNS = Log()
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


def quiz(documents=4, lengths=(1, 3), text="{} two three four five six"):
    """A dataset whose test has a passage for each document, and on each a question for each length of answer."""

    def asked(name, document, words):
        context = text.format(name)
        answer = Answer(" ".join(context.split()[:words]), 0)
        return Example(f"{name}-{words}", context, f"{document} {words}?", (answer,), fields={"half": document % 2})

    train = [asked(f"train{number}", number, words) for number in range(30) for words in (lengths[0], *lengths)]
    return Toy(tuple(train), tuple(asked(f"test{n}", n, words) for n in range(documents) for words in lengths))


@dataclass(frozen=True)
class Scripted:
    """For a `quiz`. `script(words trained on, words asked for, seed)` has a "1" for each document it gets right."""

    name: str
    script: object
    fine_tuned: bool = False

    def fingerprint(self):
        return self.name

    def load(self):
        return self

    def run(self, sample, test, seed):
        trained, answers = len(sample[0].answer.text.split()), []
        for example in test:
            document, words = map(int, example.question.removesuffix("?").split())
            marks = self.script(trained, words, seed)
            right = marks[document % len(marks)] == "1"
            text = " ".join(example.context.split()[:words]) if right else example.context.split()[-1]
            answers.append(Answer(text, 0 if right else len(example.context) - len(text)))
        return answers


def fixed(name, inside, outside, **changes):
    return Scripted(name, lambda trained, words, _seed: inside if trained == words else outside, **changes)


class Silent:
    name = "silent"

    def fingerprint(self):
        return "1"

    def load(self):
        return self

    def run(self, sample, test, seed):
        return [""] * len(test)
