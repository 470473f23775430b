"""The built-in metrics: SQuAD's two scores, and the length of a prediction."""

from collections import Counter
from math import inf

from subbench.core.example import Answer, Example
from subbench.core.function_metric import FunctionMetric
from subbench.core.text import count_words, normalized_words

Words = tuple[str, ...]


def exact_match(prediction: Answer, example: Example) -> float:
    predicted = normalized_words(prediction.text, example.language)
    return 100.0 if predicted in _normalize_golds(example) else 0.0


def f1(prediction: Answer, example: Example) -> float:
    predicted = normalized_words(prediction.text, example.language)
    golds = _normalize_golds(example)
    if predicted in golds:
        return 100.0
    return 100.0 * max(_word_f1(predicted, gold) for gold in golds)


def predicted_length(prediction: Answer, example: Example) -> float:
    return count_words(prediction.text, example.language)


def _normalize_golds(example: Example) -> set[Words]:
    """Return the words of each gold answer. An unanswerable question has one answer of no words."""
    golds = {normalized_words(gold, example.language) for gold in example.golds}
    # A gold answer of no words, such as ".", would reward silence. It counts only if there is no other.
    golds.discard(())
    return golds or {()}


def _word_f1(predicted: Words, gold: Words) -> float:
    shared_words = (Counter(predicted) & Counter(gold)).total()
    return 2 * shared_words / (len(predicted) + len(gold))


METRICS = (
    FunctionMetric("f1", f1, summary="Word overlap with the nearest gold answer, from 0 to 100.", version=1),
    FunctionMetric("exact_match", exact_match, summary="100 if it is a gold answer, else 0.", version=1),
    FunctionMetric(
        "predicted_length",
        predicted_length,
        range=(0, inf),
        higher_is_better=None,
        summary="Words in the prediction. Never ranked.",
        version=1,
    ),
)
