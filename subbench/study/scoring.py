"""Scores predictions by a metric, and names the metric by all that decides its scores."""

from collections.abc import Sequence
from math import inf, isfinite

from subbench.core.contracts import Metric
from subbench.core.errors import SubbenchError
from subbench.core.example import Answer, Example, Missing
from subbench.core.hashing import digest
from subbench.core.optional_members import MetricDefaults, with_defaults
from subbench.core.private_options import hide_private_values
from subbench.core.specs import spec_of
from subbench.registry.identity.component import component_identity
from subbench.registry.plugin_errors import component_errors, describe_component, describe_exception, is_built_in
from subbench.store.records import MetricRecord
from subbench.study.example_set import ExampleSet, extend_key


def check_and_record_metric(metric: Metric, test: ExampleSet) -> MetricRecord:
    """Try the metric on one example, since a broken one should fail before hours of training. Return its record."""
    with component_errors("metric", metric):
        version = with_defaults(metric, MetricDefaults).version
        key = digest(metric.name, component_identity("metric", metric, version))
        if not is_built_in(metric):
            key = extend_key(key, test.extras_hash)
        low, high = metric.range
        record = MetricRecord(spec_of(metric), key, (float(low), float(high)), metric.higher_is_better)
    example = test.examples[0]
    score_predictions(metric, [example.answer or Answer("")], [example])
    return record


def score_predictions(metric: Metric, predictions: Sequence[Answer], examples: Sequence[Example]) -> list[float]:
    scores = []
    for prediction, example in zip(predictions, examples, strict=True):
        try:
            scores.append(_score(metric, prediction, example))
        except Exception as error:
            reason = hide_private_values(describe_exception(error), metric)
            subject = describe_component("metric", metric)
            raise SubbenchError(f"{subject} failed on example '{example.id}': {reason}") from error
    return scores


def _score(metric: Metric, prediction: Answer, example: Example) -> float:
    """A missing prediction gets the worst score, if the metric has one."""
    low, high = metric.range
    worst = {True: low, False: high, None: inf}[metric.higher_is_better]
    if isinstance(prediction, Missing) and isfinite(worst):
        return float(worst)
    score = metric.score(prediction, example)
    if isinstance(score, str) or not low <= float(score) <= high:
        raise SubbenchError(f"it gave {score!r}, which is no number from {low:g} to {high:g}.")
    if not isfinite(score):
        raise SubbenchError(f"it gave {score!r}, and a mean needs finite scores.")
    return float(score)
