"""SQuAD's two scores, and the length of a prediction."""

from collections import Counter
from math import inf

from subbench.core.example import Answer, Example
from subbench.core.function_metric import FunctionMetric
from subbench.core.text import count_words, normalized_words


def exact_match(prediction: Answer, example: Example) -> float:
    return 100.0 * (normalized_words(prediction.text, example.language) in _golds(example))


def f1(prediction: Answer, example: Example) -> float:
    predicted = normalized_words(prediction.text, example.language)
    golds = set(_golds(example))
    return 100.0 if predicted in golds else 100.0 * max(_overlap(predicted, gold) for gold in golds)


def _golds(example: Example) -> list[tuple[str, ...]]:
    """A gold answer of no words, such as ".", would reward silence. It counts only if there is no other."""
    return [words for gold in example.golds if (words := normalized_words(gold, example.language))] or [()]


def _overlap(predicted: tuple[str, ...], gold: tuple[str, ...]) -> float:
    return 2 * (Counter(predicted) & Counter(gold)).total() / (len(predicted) + len(gold))


METRICS = (
    FunctionMetric("f1", f1, summary="Word overlap with the nearest gold answer, from 0 to 100.", version=1),
    FunctionMetric("exact_match", exact_match, summary="100 if it is a gold answer, else 0.", version=1),
    FunctionMetric(
        "predicted_length",
        lambda prediction, example: count_words(prediction.text, example.language),
        range=(0, inf),
        higher_is_better=None,
        summary="Words in the prediction. Never ranked.",
        version=1,
    ),
)
