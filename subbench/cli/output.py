"""Prints a verb's results to stdout, and turns a study that stops short into an exit status."""

import shutil
import sys
from collections.abc import Callable
from contextlib import redirect_stdout

import typer

from subbench.api.stopped_early import Interrupted, StudyFailed
from subbench.registry.plugin_errors import describe_exception
from subbench.reporting.formats.terminal import as_terminal_text
from subbench.reporting.results import Results
from subbench.reporting.stderr import Terminal

_PIPED_WIDTH = 80
_INTERRUPTED_STATUS = 130


def show(results: Results) -> None:
    """Print the results. JSON and CSV hold rows alone, so what goes with those rows is printed to stderr."""
    styled = sys.stdout.isatty()
    width = shutil.get_terminal_size().columns if styled else _PIPED_WIDTH
    if results.format in ("json", "csv"):
        remarks = results.notes if results.rows else results.blocks
        if remarks:
            print(as_terminal_text(remarks, width, False), file=sys.stderr)
    if text := results.render(width=width, styled=styled):
        print(text)


def run_and_show(verb: Callable[[], Results]) -> Results:
    """Call the verb and print its results, even if a study stops short."""
    try:
        with redirect_stdout(sys.stderr):  # What plugins and their libraries print is no result.
            results = verb()
        show(results)
    except Interrupted as stop:
        show(stop.results)
        Terminal().notice(str(stop))
        raise typer.Exit(_INTERRUPTED_STATUS) from None
    except SystemExit as stop:
        Terminal().notice(f"Error: a plugin or a signal ended the command: {describe_exception(stop)}", "red")
        status = stop.code if isinstance(stop.code, int) else 1
        raise typer.Exit(status or 1) from None
    except StudyFailed as failure:
        show(failure.results)
        failure.add_note(failure.failures[0].traceback)
        raise
    return results
