"""How much of a question, or of an answer, can be found by matching words."""

from functools import lru_cache
from itertools import pairwise
from unicodedata import normalize

from subbench import Answer, Example, text

# A passage has these wherever its answer lies.
_FUNCTION_WORDS = frozenset(
    """a an the this that these those its his her their it he she they of in on at to for from by with as into
    and or but not is are was were be been do does did has have had can could will would
    what which who whom whose when where why how many much""".split()  # noqa: SIM905
)


@lru_cache(maxsize=64)  # A passage's questions come one after another.
def _words(written: str, language: str) -> list[tuple[str, int, int]]:
    """Each in lower case, with its start and end. "Ada's" is "ada"."""
    found = []
    for before, end in pairwise([0, *text.token_ends(written, language)]):
        token = written[before:end].lstrip()
        if token[0].isalnum():
            word = normalize("NFC", token.lower()).removesuffix("'s").removesuffix("’s")
            found.append((word, end - len(token), end))
    return found


def question_overlap(example: Example) -> float | None:
    """The percentage of the question's distinct words that are in the context."""
    asked = {word for word, _, _ in _words(example.question, example.language)}
    shared = asked.intersection(word for word, _, _ in _words(example.context, example.language))
    return 100 * len(shared) / len(asked) if asked else None


def answer_distance(example: Example) -> int | None:
    """The words between the answer and the nearest content word of the question that lies outside it.

    If the context has no such word, nothing leads to the answer: that counts as the context's whole length.
    """
    answer = example.answer
    if answer is None or answer.start is None:
        return None
    asked = {word for word, _, _ in _words(example.question, example.language)}
    asked -= _FUNCTION_WORDS if example.language == "en" else set()
    words, stop = _words(example.context, example.language), answer.start + len(answer.text)
    before = [word for word, _, end in reversed(words) if end <= answer.start]
    after = [word for word, start, _ in words if start >= stop]
    return min(next((n for n, word in enumerate(side) if word in asked), len(words)) for side in (before, after))


def contains(prediction: Answer, example: Example) -> float:
    """Whole words in a row, compared as for exact match. For a question with no answer, only silence is right."""
    said = text.normalized_words(prediction.text, example.language)
    golds = [words for gold in example.golds if (words := text.normalized_words(gold, example.language))]
    if not golds:
        return 100.0 * (not said)
    return 100.0 * any(said[start : start + len(gold)] == gold for gold in golds for start in range(len(said)))
