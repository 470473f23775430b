"""Declares the errors that are meant for the user, and helps to word them."""

from collections.abc import Iterable
from difflib import get_close_matches


class SubbenchError(Exception):
    """An error that names the thing, the cause and the next step. The command line prints it without a traceback."""


class Unavailable(SubbenchError):
    """Some data can't be had here. A suite's dry run says so, and plans the rest."""


class FailedOnExample(SubbenchError):
    """A component's function raised `error` for one example. A study adds the plugin's name and its line."""

    def __init__(self, subject: str, example_id: str, error: Exception) -> None:
        super().__init__(subject, example_id, error)
        self.subject = subject
        self.example_id = example_id
        self.error = error

    def __str__(self) -> str:
        return f"{self.subject} failed on example '{self.example_id}': {cause_of(self.error)}"


def did_you_mean(word: str, known: Iterable[str], cutoff: float = 0.6) -> str:
    """Return a sentence, with a leading space, that offers the nearest known word. It is empty if none is near."""
    matches = get_close_matches(word.lower(), list(known), n=1, cutoff=cutoff)
    return f" Did you mean '{matches[0]}'?" if matches else ""


def cause_of(error: BaseException) -> str:
    """Return one line that says what went wrong."""
    if isinstance(error, SubbenchError):
        return str(error)
    first_line = str(error).strip().partition("\n")[0]
    return f"{type(error).__name__}: {first_line}" if first_line else type(error).__name__
