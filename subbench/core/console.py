"""Writes to stderr: notices, and the progress of slow work outside the cells, such as a download."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING

from subbench.core.output_streams import make_forgiving

if TYPE_CHECKING:
    from rich.console import Console

_quiet = ContextVar("quiet", default=False)


@contextmanager
def quiet_mode(quiet: bool) -> Iterator[None]:
    """Hide progress inside the block, if `quiet` is true."""
    token = _quiet.set(quiet)
    try:
        yield
    finally:
        _quiet.reset(token)


def announce(line: str) -> None:
    """Tell the user something that they must know, even under --quiet."""
    stderr_console().print(line)


def stderr_console() -> "Console":
    """Return a console that prints text to stderr as it is."""
    from rich.console import Console

    # Left to itself, rich exits on a broken pipe and raises on a full disk.
    return Console(
        file=make_forgiving(sys.stderr), stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True
    )


@contextmanager
def show_activity(description: str) -> Iterator[Callable[[float], None]]:
    """Yield a function to call with the fraction that is done. A terminal gets a bar, and a log a few lines."""
    if _quiet.get():
        yield lambda _: None
        return
    console = stderr_console()
    console.print(description)
    if console.is_terminal or console.is_jupyter:
        with _show_bar(console) as advance:
            yield advance
    else:
        yield _log_each_fifth(console)


@contextmanager
def _show_bar(console: "Console") -> Iterator[Callable[[float], None]]:
    from rich import progress

    columns = [progress.BarColumn(), progress.TaskProgressColumn(), progress.TimeRemainingColumn()]
    with progress.Progress(*columns, console=console, transient=True, refresh_per_second=2) as bar:
        task = bar.add_task("", total=1)
        yield lambda fraction: bar.update(task, completed=fraction)


def _log_each_fifth(console: "Console") -> Callable[[float], None]:
    fifths_logged = 0

    def log(fraction: float) -> None:
        nonlocal fifths_logged
        fifths_done = int(5 * fraction)
        if fifths_logged < fifths_done < 5:
            fifths_logged = fifths_done
            console.print(f"  {fraction:.0%}")

    return log
