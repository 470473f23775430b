"""The two ways in which a study can stop short. Both carry the results that there are."""

from collections.abc import Sequence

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
        self.results = results
        self.failures = failures
