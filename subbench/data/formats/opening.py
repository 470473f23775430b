"""What the readers of files share."""

import codecs
import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from subbench.core.errors import SubbenchError, cause_of
from subbench.data import size_limits

Record = tuple[int, Any]
"""A value, and the number of its line or row."""
LocatedRecord = tuple[str, int, Any]
"""A value, after what its number counts: "line", "row" or "record"."""
PARSE_ERRORS = (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError)

_CHUNK = 1 << 20


def suffix(path: Path) -> str:
    """In lower case, and before any `.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


@contextmanager
def open_binary(path: Path) -> Iterator[IO[bytes]]:
    """Its bytes, unpacked if its name ends in `.gz`."""
    from isal import igzip, isal_zlib  # zlib would take too long to find that a file is past the limit.

    try:
        size = path.stat().st_size
        if packed := path.suffix.lower() == ".gz":
            with igzip.open(path) as trial:
                size = 0
                while size <= size_limits.BYTES and (chunk := trial.read(_CHUNK)):
                    size += len(chunk)
        size_limits.check_size(path, size)
        with igzip.open(path) if packed else path.open("rb") as file:
            yield file
    except (OSError, EOFError, isal_zlib.error) as error:  # type: ignore[misc]
        raise SubbenchError(f"Can't read {path} ({cause_of(error)}). Check the path, and that it is whole.") from error
    except MemoryError:
        raise SubbenchError(f"{path} doesn't fit in memory. Use a part of it.") from None


@contextmanager
def open_text(path: Path, encoding: str | None = None, newline: str | None = "") -> Iterator[IO[str]]:
    """By default, with its line ends as they are."""
    with open_binary(path) as file:
        if encoding and not encoding.startswith("utf") and _is_utf_8(file):
            raise SubbenchError(f"{path} is UTF-8, which {encoding} would garble. Give it as FILE:encoding=utf-8.")
        try:
            yield io.TextIOWrapper(file, "utf-8-sig" if encoding in (None, "utf-8") else encoding, newline=newline)
        except UnicodeError as error:
            raise not_text(path, encoding) from error


def _is_utf_8(file: IO[bytes]) -> bool:
    """By its first megabyte that is not ASCII. cp1252 and its like would read such a file with no error."""
    part = next((part for part in iter(lambda: file.read(_CHUNK), b"") if not part.isascii()), b"")
    file.seek(0)
    decoder = codecs.getincrementaldecoder("utf-8")("replace")
    return bool(part) and "\ufffd" not in decoder.decode(part, final=len(part) < _CHUNK)


def not_text(path: Path, encoding: str | None) -> SubbenchError:
    return SubbenchError(
        f"{path} is not {(encoding or 'utf-8').upper()} text. Name its encoding, as in --encoding cp1252 or "
        "--encoding utf-16, or for this file alone FILE:encoding=cp1252."
    )


def numbered_lines(path: Path, encoding: str | None = None) -> Iterator[tuple[int, str]]:
    """Those that aren't blank. Unlike `str.splitlines`, this doesn't break at a separator inside JSON text."""
    with open_text(path, encoding) as file:
        yield from ((number, line.strip()) for number, line in enumerate(file, 1) if not line.isspace())


def unreadable_error(place: object, error: Exception, advice: str = "") -> SubbenchError:
    """For one of the `FAULTS`."""
    if isinstance(error, RecursionError):
        return size_limits.too_deep(place)
    found = f"it has no {error}" if isinstance(error, KeyError) else str(error).partition("\n")[0][:200]
    return SubbenchError(f"Can't read {place}: {found.rstrip('.')}. {advice}".rstrip())
