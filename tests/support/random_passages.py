"""Makes rows on random passages that have nothing in common, and copies of those passages."""

import random

from fakes import RUNS

from subbench import Answer, Example


def make_passage(seed):
    """Return 60 random words, and a few English ones so that it passes for English."""
    generator = random.Random(seed)
    return " ".join("".join(generator.choices("abcdefghij", k=5)) for _ in range(60)) + " the and that with"


def make_row(number, context=None, **more):
    """Return a record whose answer is the first word of its passage, or the first three."""
    context = context or make_passage(number)
    answer = " ".join(context.split()[: 3 if number % 5 in (1, 3) else 1])
    return {"context": context, "question": f"What is number {number}?", "answer": answer, **more}


def as_examples(rows):
    return [
        Example(
            str(index),
            record["context"],
            record["question"],
            (Answer(record["answer"], 0),),
            record.get("title", ""),
            record,
        )
        for index, record in enumerate(rows)
    ]


def run_and_list_questions(study, **settings):
    """Return the questions that the largest samples held, those of the test, and the results."""
    RUNS.clear()
    results = study(dataset=None, **settings)
    drawn = {example.question for sample, _, _ in RUNS for example in sample}
    return drawn, {example.question for example in RUNS[0][1]}, results


FOOTER = " " + make_passage("footer")[:240]


COPIES = {
    "cut": lambda text: text[: int(0.7 * len(text))],
    "one sentence": lambda text: text[:60],
    "footer": lambda text: text + FOOTER,
    "header and footer": lambda text: f"{make_passage('header')} {text} {FOOTER}",
    "cut and edited": lambda text: text[:250].replace(text.split()[20], "typo"),
}
