"""Opens a file, gzipped or not, and words the errors of reading it."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from subbench.core.errors import SubbenchError, cause_of
from subbench.data import size_limits

# A file can have millions of records, so these are plain tuples.
Record = tuple[int, Any]
"""The number of a line or row, and the value that it holds."""
LocatedRecord = tuple[str, int, Any]
"""A `Record`, after the unit that its number counts: "line", "row" or "record"."""
PARSE_ERRORS = (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError)
"""A record of the wrong shape raises one of these."""

_CHUNK_BYTES = 1 << 20
_LONGEST_CAUSE = 200


@contextmanager
def open_binary(path: Path) -> Iterator[IO[bytes]]:
    """Open a file that is within the size limit, and unpack it if its name ends in `.gz`."""
    from isal import igzip, isal_zlib  # zlib would take too long to find that a file is past the limit.

    is_gzipped = path.suffix.lower() == ".gz"
    try:
        size_limits.check_size(path, _measure_unpacked(path) if is_gzipped else path.stat().st_size)
        with igzip.open(path) if is_gzipped else path.open("rb") as file:
            yield file
    except (OSError, EOFError, isal_zlib.error) as error:  # type: ignore[misc]
        raise SubbenchError(f"Can't read {path} ({cause_of(error)}). Check the path, and that it is whole.") from error
    except MemoryError:
        raise SubbenchError(f"{path} doesn't fit in memory. Use a part of it.") from None


def _measure_unpacked(path: Path) -> int:
    """Count the bytes of a gzipped file, and stop once they are past the limit."""
    from isal import igzip

    size = 0
    with igzip.open(path) as file:
        while chunk := file.read(_CHUNK_BYTES):
            size += len(chunk)
            if size > size_limits.BYTES:
                break
    return size


@contextmanager
def open_text(path: Path, encoding: str | None = None, newline: str | None = "") -> Iterator[IO[str]]:
    """Open a file as text. By default it is UTF-8, with or without a byte-order mark, and keeps its line ends."""
    encoding = encoding or "utf-8"
    with open_binary(path) as file:
        try:
            yield io.TextIOWrapper(file, "utf-8-sig" if encoding == "utf-8" else encoding, newline=newline)
        except UnicodeError as error:
            raise SubbenchError(
                f"{path} is not {encoding.upper()} text. Name its encoding, as in --encoding cp1252 or "
                "--encoding utf-16, or for this file alone FILE:encoding=cp1252."
            ) from error


def unreadable_error(place: str, error: Exception, advice: str = "") -> SubbenchError:
    """Word one of the `PARSE_ERRORS` for the user. `place` is such as "line 3 of a.csv"."""
    if isinstance(error, RecursionError):
        return size_limits.too_deep_error(place)
    if isinstance(error, KeyError):
        cause = f"it has no {error}"
    else:
        first_line, _, _ = str(error).partition("\n")
        cause = first_line[:_LONGEST_CAUSE]
    return SubbenchError(f"Can't read {place}: {cause.rstrip('.')}. {advice}".rstrip())
