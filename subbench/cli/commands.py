"""One command for each verb of the Python API."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from subbench.api.describe import describe
from subbench.api.export import export
from subbench.api.installed import installed
from subbench.api.leaderboard import leaderboard
from subbench.api.publish import publish
from subbench.api.report import report
from subbench.api.run import evaluate, run
from subbench.cli.flags import with_flags
from subbench.cli.output import show_outcome
from subbench.cli.repeats import SingleValueCommand
from subbench.reporting.results import Results
from subbench.study.settings import VIEWS

_Stores = Annotated[list[Path] | None, typer.Argument(metavar="STORE", help="The stores.  [default: results]")]
_VERBS: dict[str, Callable[..., Results]] = {
    "run": run,
    "eval": evaluate,
    "describe": describe,
    "export": export,
    "leaderboard": leaderboard,
    "report": report,
    "publish": publish,
    "list": installed,
}


def add_commands(app: typer.Typer) -> None:
    for verb, function in _VERBS.items():

        def command(flags: dict[str, Any], function: Callable[..., Results] = function) -> None:
            show_outcome(lambda: function(*flags.pop("stores", ()), **flags))

        summary = str(function.__doc__).partition(".")[0] + "."
        arguments = {"stores": _Stores} if verb in VIEWS else {}
        register = app.command(verb, cls=SingleValueCommand, help=summary, short_help=summary)
        register(with_flags(verb, command, arguments))
