"""Runs the command line, which is a thin layer over the Python API."""

import gc
import os
import sys
from io import TextIOWrapper
from typing import Annotated, Any, TextIO

import typer

from subbench.cli.commands import add_commands
from subbench.cli.plugin import plugin_app
from subbench.cli.store import store_app
from subbench.core.errors import SubbenchError
from subbench.core.output_streams import STDERR, STDOUT, discard_output, make_forgiving
from subbench.core.version import __version__
from subbench.reporting.stderr import Terminal

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
add_commands(app)
app.add_typer(store_app, name="store")
app.add_typer(plugin_app, name="plugin")


def _print_version(is_requested: bool) -> None:
    if is_requested:
        print(f"subbench {__version__}")
        raise typer.Exit


@app.callback(context_settings={"help_option_names": ["-h", "--help"]})
def _declare_global_flags(
    version: Annotated[bool, typer.Option("--version", help="Print the version.", callback=_print_version)] = False,
) -> None:
    """What does a question-answering model lose on kinds of example that it was not trained on?

    For a first look: subbench run --suite demo
    """


def main() -> None:
    """Run the command in `sys.argv`, and exit with its status."""
    gc.freeze()  # What has been imported is never garbage, so the collector need not walk it.
    stdout = _guard_stream(sys.stdout, STDOUT)
    sys.stdout = stdout
    sys.stderr = _guard_stream(sys.stderr, STDERR)
    status = _run_command()
    stdout.flush()
    # A reader that stops early, as `head` does, has all that it wants.
    losses = [error for error in stdout.write_errors if not isinstance(error, BrokenPipeError)]
    if losses:
        discard_output(STDOUT)  # Python tries the write again as it exits.
        Terminal().notice(
            f"Error: Can't write to stdout ({losses[0].strerror}). Send it somewhere else and run the command again. "
            "Finished cells are kept.",
            "red",
        )
        status = status or 1
    gc.freeze()  # Nor need it walk what the command has loaded, now that the process ends.
    sys.exit(status)


def _guard_stream(stream: TextIO | None, descriptor: int) -> Any:
    """Return the stream, made to drop what it can't write. `stream` is None if the shell closed it, as `>&-` does."""
    if stream is None:
        discard_output(descriptor)  # Else the next file that is opened takes its number, and gets what is printed.
        stream = os.fdopen(descriptor, "w")
    if isinstance(stream, TextIOWrapper) and stream.errors == "strict":
        stream.reconfigure(errors="backslashreplace")  # Its encoding may lack a character of the results.
    return make_forgiving(stream)


def _run_command() -> int | str | None:
    """Run the command, and return its exit status."""
    try:
        app(prog_name="subbench")
    except SystemExit as stop:
        return stop.code
    except SubbenchError as error:
        if os.environ.get("SUBBENCH_DEBUG"):
            raise
        Terminal().notice(f"Error: {error}", "red")
        return 1
    return 0
