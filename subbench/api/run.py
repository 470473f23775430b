"""`subbench run` and `subbench eval`."""

from typing import Any

from subbench.reporting.results import Results


def run(**settings: Any) -> Results:
    """Train on each subdomain of an axis, and test on all of them.

    The arguments are the flags of `subbench run`, with `_` for `-`. Where a flag takes a spec, an object will
    do too, and where it can be repeated, a list. Cells that the store has are not trained again.
    """
    from subbench.api.run_steps import run_studies

    return run_studies("run", settings)


def evaluate(**settings: Any) -> Results:
    """Score a fine-tuned model or a predictions file on each subdomain.

    The arguments are the flags of `subbench eval`. `predictions` may also be a dict from ids to answers.
    """
    from subbench.api.run_steps import run_studies

    return run_studies("eval", settings)
