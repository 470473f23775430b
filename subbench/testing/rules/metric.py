"""The rules that a metric must keep."""

from functools import partial

from subbench.core.contracts import Metric
from subbench.core.example import Answer, Example
from subbench.study.scoring import score_predictions
from subbench.testing.fixtures import examples, odd_examples
from subbench.testing.rules.common import Rules, require_deterministic


def metric_rules(metric: Metric) -> Rules:
    return {
        "stays in its range": partial(_check_range, metric),
        "is deterministic": partial(_check_deterministic, metric),
    }


def _check_range(metric: Metric) -> None:
    _score_all(metric)  # Scoring refuses a value that is out of range.


def _check_deterministic(metric: Metric) -> None:
    _, scored_examples = _make_predictions()
    require_deterministic(_score_all, metric, scored_examples, "Use no unseeded randomness or hash().")


def _score_all(metric: Metric) -> list[float]:
    predictions, scored_examples = _make_predictions()
    return score_predictions(metric, predictions, scored_examples)


def _make_predictions() -> tuple[list[Answer], list[Example]]:
    """Return right, empty, long and foreign predictions, and the example that each is for."""
    predictions = []
    scored_examples = []
    for example in examples("test", 20) + odd_examples():
        gold = example.golds[0] if example.golds else ""
        for text in gold, gold.upper(), f"{gold} " * 50, gold[:1], "", ".", "the", "北京 🎉", example.context:
            predictions.append(Answer(text))
            scored_examples.append(example)
    return predictions, scored_examples
