"""A test set with fields, and predictions that are wrong where a test chooses."""

import random

from subbench import Answer, Example

TOPICS = ("law", "news", "sport", "art")
_WORDS = "wool salt iron rye tin oak flax coal wax hemp clay lime".split()  # noqa: SIM905


def make_examples(count=1200, per_passage=2):
    """Each has a `topic` and a `year`, and its passage has from 8 to 39 words."""
    generator = random.Random(0)
    examples = []
    for number in range(count):
        if number % per_passage == 0:
            words = [f"p{number}", *generator.choices(_WORDS, k=generator.randrange(7, 39))]
        context = " ".join(words)
        word = generator.choice(words[1:])
        question = f"{generator.choice(['Who', 'What', 'When'])} sold lot {number}?"
        fields = {"topic": generator.choice(TOPICS), "year": generator.randrange(1900, 2000)}
        answers = (Answer(word, context.index(f" {word}") + 1),)
        examples.append(Example(f"q{number}", context, question, answers, fields=fields))
    return examples


EXAMPLES = make_examples()


def predict(is_weak=lambda example: False, usual=0.9, weak=0.3, seed=1, examples=EXAMPLES):
    """Each answer is right by chance: `weak` is the chance where `is_weak`, and `usual` elsewhere."""
    generator = random.Random(seed)
    return {
        example.id: example.answer.text if generator.random() < (weak if is_weak(example) else usual) else "wrong"
        for example in examples
    }


def is_law(example):
    return example.fields["topic"] == "law"


def is_who_on_law(example):
    return is_law(example) and example.question.startswith("Who")
