"""`subbench run` and `subbench eval`."""

from collections.abc import Sequence
from typing import Any

from subbench.core.contracts import Failure
from subbench.core.errors import SubbenchError
from subbench.reporting.results import Results


class Interrupted(KeyboardInterrupt):
    """Ctrl-C stopped a study. `results` has the cells that had finished."""

    def __init__(self, results: Results) -> None:
        super().__init__("Stopped. Finished cells are kept: run the same command again to go on.")
        self.results = results


class StudyFailed(SubbenchError):
    """Some cells failed. `results` has the others, and `failures` the causes with their tracebacks."""

    def __init__(self, message: str, results: Results, failures: Sequence[Failure]) -> None:
        super().__init__(message)
        self.results, self.failures = results, failures


def run(**settings: Any) -> Results:
    """Train on each subdomain of an axis, and test on all of them.

    The arguments are the flags of `subbench run`, with `_` for `-`. Where a flag takes a spec, an object will
    do too, and where it can be repeated, a list. Cells that the store has are not trained again.
    """
    from subbench.api.steps import run_studies

    return run_studies("run", settings)


def evaluate(**settings: Any) -> Results:
    """Score a fine-tuned model or a predictions file on each subdomain.

    The arguments are the flags of `subbench eval`. `predictions` may also be a dict from ids to answers.
    """
    from subbench.api.steps import run_studies

    return run_studies("eval", settings)
