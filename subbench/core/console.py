"""Progress of slow work outside the cells, such as a download. It goes to stderr."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING

from subbench.core.output_streams import forgiving

if TYPE_CHECKING:
    from rich.console import Console

_quiet = ContextVar("quiet", default=False)


@contextmanager
def quiet_mode(quiet: bool) -> Iterator[None]:
    token = _quiet.set(quiet)
    try:
        yield
    finally:
        _quiet.reset(token)


def announce(line: str) -> None:
    """Tell the user something that they must know, even under --quiet."""
    stderr_console().print(line)


def stderr_console() -> "Console":
    from rich.console import Console

    # Left to itself, rich exits on a broken pipe and raises on a full disk.
    return Console(file=forgiving(sys.stderr), stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


@contextmanager
def show_activity(description: str) -> Iterator[Callable[[float], None]]:
    """Gives a function to call with the fraction that is done. A terminal gets a bar, a log a line each fifth."""
    if _quiet.get():
        yield lambda _: None
        return
    from rich import progress

    console = stderr_console()
    console.print(description)
    if console.is_terminal or console.is_jupyter:
        columns = progress.BarColumn(), progress.TaskProgressColumn(), progress.TimeRemainingColumn()
        with progress.Progress(*columns, console=console, transient=True, refresh_per_second=2) as bar:
            task = bar.add_task("", total=1)
            yield lambda fraction: bar.update(task, completed=fraction)
        return
    said = 0

    def log(fraction: float) -> None:
        nonlocal said
        if said < int(5 * fraction) < 5:
            said = int(5 * fraction)
            console.print(f"  {fraction:.0%}")

    yield log
