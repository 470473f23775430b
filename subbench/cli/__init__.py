"""The command line: a thin layer over the Python API."""

import os
import sys
from typing import Annotated

import typer

from subbench import __version__
from subbench.cli import plugin
from subbench.cli.commands import add_commands
from subbench.core.errors import SubbenchError
from subbench.reporting.terminal import Terminal

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
add_commands(app)
app.add_typer(plugin.app, name="plugin")


def _print_version(asked: bool) -> None:
    if asked:
        print(f"subbench {__version__}")
        raise typer.Exit


@app.callback(context_settings={"help_option_names": ["-h", "--help"]})
def _root(
    version: Annotated[bool, typer.Option("--version", help="Print the version.", callback=_print_version)] = False,
) -> None:
    """What does a question-answering model lose on kinds of example that it was not trained on?

    For a first look: subbench run --suite demo
    """


def main() -> None:
    try:
        app(prog_name="subbench")
    except SubbenchError as error:
        if os.environ.get("SUBBENCH_DEBUG"):
            raise
        Terminal().notice(f"Error: {error}", "red")
        sys.exit(1)
