"""Results go to stdout."""

import shutil
import sys
from collections.abc import Callable
from contextlib import redirect_stdout

import typer

from subbench.api.study_errors import Interrupted, StudyFailed
from subbench.registry.plugin_errors import describe_exception
from subbench.reporting.formats.terminal import for_terminal
from subbench.reporting.results import Results
from subbench.reporting.stderr import Terminal

_PIPED_WIDTH = 80


def show(results: Results) -> None:
    """JSON and CSV hold rows alone, so what goes with those rows goes to stderr."""
    styled = sys.stdout.isatty()
    width = shutil.get_terminal_size().columns if styled else _PIPED_WIDTH
    if results.format in ("json", "csv") and (aside := results.notes if results.rows else results.blocks):
        print(for_terminal(aside, width, False), file=sys.stderr)
    if text := results.render(width=width, styled=styled):
        print(text)


def show_outcome(verb: Callable[[], Results]) -> Results:
    """Show its results, even if a study stops short."""
    try:
        with redirect_stdout(sys.stderr):  # What plugins and their libraries print is no result.
            results = verb()
        show(results)
    except Interrupted as stop:
        show(stop.results)
        Terminal().notice(str(stop))
        raise typer.Exit(130) from None
    except SystemExit as stop:
        Terminal().notice(f"Error: a plugin or a signal ended the command: {describe_exception(stop)}", "red")
        raise typer.Exit(stop.code if isinstance(stop.code, int) and stop.code else 1) from None
    except StudyFailed as failure:
        show(failure.results)
        failure.add_note(failure.failures[0].traceback)
        raise
    return results
