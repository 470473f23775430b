"""Declares the commands `subbench plugin new` and `subbench plugin check`."""

import os
from pathlib import Path
from typing import Annotated

import typer

from subbench.api.plugin import check_plugin, new_plugin
from subbench.cli.output import run_and_show, show
from subbench.cli.repeats import SingleValueCommand

plugin_app = typer.Typer(no_args_is_help=True, rich_markup_mode=None, help="Write a new plugin, or check one.")


@plugin_app.command(cls=SingleValueCommand)
def new(
    name: Annotated[str, typer.Argument(metavar="NAME", help="The folder will be subbench-NAME.")],
    kind: Annotated[str, typer.Option(metavar="NAME", help="axis, model, metric or dataset.")] = "axis",
    to: Annotated[Path, typer.Option(metavar="DIR", help="The folder to put it in.")] = Path(),
) -> None:
    """Write a plugin that works, with its test and README."""
    show(new_plugin(name, kind, to))


@plugin_app.command(cls=SingleValueCommand)
def check(
    name: Annotated[str, typer.Argument(metavar="NAME", help="An installed plugin, a .py file, or one spec.")],
    format: Annotated[str, typer.Option(metavar="NAME", help="table, json, csv, markdown or latex.")] = "table",
) -> None:
    """Check that a plugin keeps its contract. It downloads nothing."""
    os.environ["HF_HUB_OFFLINE"] = "1"
    results = run_and_show(lambda: check_plugin(name, format))
    if any(row["result"] == "failed" for row in results.rows):
        raise typer.Exit(1)
