"""Makes one command for each verb of the Python API."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from subbench.api.compare import compare
from subbench.api.describe import describe
from subbench.api.discover import discover
from subbench.api.export import export
from subbench.api.installed import installed
from subbench.api.leaderboard import leaderboard
from subbench.api.publish import publish
from subbench.api.report import report
from subbench.api.run import evaluate, run
from subbench.cli.flags import add_flags
from subbench.cli.output import run_and_show
from subbench.cli.repeats import SingleValueCommand
from subbench.reporting.results import Results
from subbench.study.settings import VIEWS

_Stores = Annotated[list[Path] | None, typer.Argument(metavar="STORE", help="The stores.  [default: results]")]
_VERBS: dict[str, Callable[..., Results]] = {
    "run": run,
    "eval": evaluate,
    "discover": discover,
    "describe": describe,
    "export": export,
    "leaderboard": leaderboard,
    "compare": compare,
    "report": report,
    "publish": publish,
    "list": installed,
}


def add_commands(app: typer.Typer) -> None:
    """Add each verb to the app. The first sentence of its function's docstring is its help."""
    for verb, function in _VERBS.items():
        summary = str(function.__doc__).partition(".")[0] + "."
        positional_arguments = {"stores": _Stores} if verb in VIEWS else {}
        command = add_flags(verb, partial(_call_verb, function), positional_arguments)
        register = app.command(verb, cls=SingleValueCommand, help=summary, short_help=summary)
        register(command)


def _call_verb(function: Callable[..., Results], flags: dict[str, Any]) -> None:
    stores = flags.pop("stores", ())
    run_and_show(partial(function, *stores, **flags))
