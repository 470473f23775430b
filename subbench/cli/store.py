"""Declares the commands `subbench store list` and `subbench store remove`."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from subbench.api.store import list_store, remove_from_store
from subbench.cli.flags import add_flags
from subbench.cli.output import run_and_show
from subbench.cli.repeats import SingleValueCommand
from subbench.reporting.results import Results

_Store = Annotated[Path | None, typer.Argument(metavar="STORE", help="The store.  [default: results]")]


def _call_verb(function: Callable[..., Results], flags: dict[str, Any]) -> None:
    run_and_show(partial(function, **flags))


def _make_app() -> typer.Typer:
    app = typer.Typer(no_args_is_help=True, rich_markup_mode=None, help="List a store's studies, or remove some.")
    verbs: dict[str, Callable[..., Results]] = {"list": list_store, "remove": remove_from_store}
    for name, function in verbs.items():
        summary = str(function.__doc__).partition(".")[0] + "."
        command = add_flags(f"store {name}", partial(_call_verb, function), {"store": _Store})
        register = app.command(name, cls=SingleValueCommand, help=summary, short_help=summary)
        register(command)
    return app


store_app = _make_app()
