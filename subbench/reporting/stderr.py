"""Prints plans, progress and notices to stderr, which leaves stdout to the results."""

from collections.abc import Iterable

from subbench.core.console import stderr_console
from subbench.reporting.blocks import Block, escape_controls
from subbench.reporting.formats.terminal import as_terminal_text


class Terminal:
    """Prints to stderr. When it is `quiet`, it prints only notices."""

    def __init__(self, quiet: bool = False) -> None:
        self.quiet = quiet
        self.console = stderr_console()

    def show(self, blocks: Iterable[Block]) -> None:
        """Print tables and paragraphs, unless it is quiet."""
        from rich.text import Text

        if not self.quiet:
            text = as_terminal_text(list(blocks), self.console.width, self.console.is_terminal)
            self.console.print(Text.from_ansi(text + "\n\n"), soft_wrap=True, end="")

    def say(self, line: str) -> None:
        """Print a line, unless it is quiet."""
        if not self.quiet:
            self.console.print(escape_controls(line), soft_wrap=True)

    def notice(self, line: str, style: str = "yellow") -> None:
        """Print a line in colour, even if it is quiet."""
        self.console.print(escape_controls(line), style=style, soft_wrap=True)
