"""Errors that are meant for the user."""

from collections.abc import Iterable
from difflib import get_close_matches


class SubbenchError(Exception):
    """Names the thing, the cause and the next step. The command line prints it without a traceback."""


class Unavailable(SubbenchError):
    """Data that can't be had here. A suite's dry run says so, and plans the rest."""


def did_you_mean(word: str, known: Iterable[str], cutoff: float = 0.6) -> str:
    """A sentence, with a leading space, that offers the nearest known word; empty if none is near."""
    close = get_close_matches(word.lower(), list(known), n=1, cutoff=cutoff)
    return f" Did you mean '{close[0]}'?" if close else ""


def cause_of(error: BaseException) -> str:
    """One line that says what went wrong."""
    if isinstance(error, SubbenchError):
        return str(error)
    first_line = str(error).strip().partition("\n")[0]
    return f"{type(error).__name__}: {first_line}" if first_line else type(error).__name__
