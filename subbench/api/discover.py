"""`subbench discover`."""

from typing import Any

from subbench.reporting.results import Results


def discover(**settings: Any) -> Results:
    """Find the slices of the test on which a system is weak, or on which a second system loses to a first.

    The arguments are the flags of `subbench discover`. Predictions are stored and reused, as by `subbench.eval`.
    """
    from subbench.api.discover_steps import run_discovery

    return run_discovery(settings)
