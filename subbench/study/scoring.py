"""Per-example scores, which derive from stored predictions."""

from collections.abc import Mapping, Sequence
from math import inf, isfinite

from subbench.core.blame import blame, located, named
from subbench.core.contracts import Metric
from subbench.core.errors import SubbenchError
from subbench.core.example import Answer, Example, Missing
from subbench.core.fingerprint import digest, identity
from subbench.core.specs import spec_of
from subbench.study.records import MetricRecord
from subbench.study.store import Store


def tried(metric: Metric, example: Example) -> MetricRecord:
    """The metric's record, once it has scored an example: a broken one should fail before hours of training."""
    scores(metric, [example.answer or Answer("")], [example])
    with blame(named("metric", metric)):
        key = digest(metric.name, identity("metric", metric, getattr(metric, "version", None)))
        low, high = metric.range
        return MetricRecord(spec_of(metric), key, (float(low), float(high)), metric.higher_is_better)


def scores(metric: Metric, predictions: Sequence[Answer], examples: Sequence[Example]) -> list[float]:
    values = []
    for prediction, example in zip(predictions, examples, strict=True):
        try:
            low, high = metric.range
            worst = {True: low, False: high, None: inf}[metric.higher_is_better]
            value = worst if isinstance(prediction, Missing) and isfinite(worst) else metric.score(prediction, example)
            if isinstance(value, str) or not low <= float(value) <= high:
                raise SubbenchError(f"it gave {value!r}, which is no number from {low:g} to {high:g}.")
        except Exception as error:
            raise SubbenchError(
                f"{named('metric', metric)} failed on example '{example.id}': {located(error)}"
            ) from error
        values.append(float(value))
    return values


def score_cell(store: Store, cell: str, metrics: Mapping[str, Metric], test: Sequence[Example]) -> None:
    """Add to a stored cell the scores that it lacks. `metrics` are by key."""
    due = {
        key: metric
        for key, metric in metrics.items()
        if getattr(metric, "version", None) is None or not store.has_scores(cell, key)
    }
    predictions = store.predictions(cell) if due else []
    for key, metric in due.items():
        store.add_scores(cell, key, scores(metric, predictions, test))
