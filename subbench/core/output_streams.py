"""Keeps a full or closed stdout or stderr from ending a study."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from typing import Any

STDOUT = 1
STDERR = 2


class ForgivingStream:
    """A stream that drops what can't be written. `write_errors` keeps the first cause."""

    def __init__(self, stream: Any, errors: list[OSError] | None = None) -> None:
        self._stream = stream
        self.write_errors = [] if errors is None else errors

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    @property
    def buffer(self) -> "ForgivingStream":
        return ForgivingStream(self._stream.buffer, self.write_errors)

    def write(self, text: str | bytes) -> int:
        with self._catch_write_error():
            self._stream.write(text)
        return len(text)

    def writelines(self, lines: Iterable[str | bytes]) -> None:
        for line in lines:
            self.write(line)

    def flush(self) -> None:
        with self._catch_write_error():
            self._stream.flush()

    @contextmanager
    def _catch_write_error(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            if not self.write_errors:
                self.write_errors.append(error)
            # Code in C and child processes write to the descriptor itself, and must not fail either. A full stdout
            # stays as it is, so that a script which goes on to print its results learns that they were lost.
            with suppress(OSError):  # Not every stream has a descriptor.
                descriptor = self._stream.fileno()
                if descriptor == STDERR or isinstance(error, BrokenPipeError):
                    discard_output(descriptor)


def make_forgiving(stream: Any) -> Any:
    """Wrap the stream in a `ForgivingStream`. Python has None for a stream that was closed, and that stays None."""
    if stream is None or isinstance(stream, ForgivingStream):
        return stream
    return ForgivingStream(stream)


@contextmanager
def forgiving_streams() -> Iterator[None]:
    """Make sure that printing never raises inside the block."""
    with redirect_stdout(make_forgiving(sys.stdout)), redirect_stderr(make_forgiving(sys.stderr)):
        yield


def discard_output(descriptor: int) -> None:
    """Point a descriptor, open or closed, at the null device."""
    null = os.open(os.devnull, os.O_WRONLY)
    if null != descriptor:
        os.dup2(null, descriptor)
        os.close(null)
    os.set_inheritable(descriptor, True)
