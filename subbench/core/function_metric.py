"""Makes a metric from a function."""

from collections.abc import Callable
from dataclasses import dataclass

from subbench.core.example import Answer, Example


@dataclass(frozen=True)
class FunctionMetric:
    """A metric that scores with `function(prediction, example)`. See `Metric` for the other fields."""

    name: str
    function: Callable[[Answer, Example], float]
    range: tuple[float, float] = (0.0, 100.0)
    higher_is_better: bool | None = True
    summary: str = ""
    version: int | None = None

    def score(self, prediction: Answer, example: Example) -> float:
        return self.function(prediction, example)
