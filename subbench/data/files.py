"""What the readers of files share."""

import gzip
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from subbench.core.errors import SubbenchError, cause


def read_text(path: Path, encoding: str = "utf-8-sig") -> str:
    """The file is gzipped if its name ends in `.gz`."""
    try:
        content = path.read_bytes()
        return (gzip.decompress(content) if path.suffix.lower() == ".gz" else content).decode(encoding)
    except UnicodeDecodeError as error:
        raise SubbenchError(f"{path} is not UTF-8 text (see byte {error.start:,}). Save it as UTF-8.") from error
    except (OSError, EOFError, zlib.error) as error:
        raise SubbenchError(f"Can't read {path} ({cause(error)}). Check the path, and that it is whole.") from error


@contextmanager
def expecting(place: object, layout: str) -> Iterator[None]:
    """Turn a fault in parsing `place` into an error that says what `layout` was wanted."""
    try:
        yield
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        found = f"there is no {error}" if isinstance(error, KeyError) else cause(error)
        raise SubbenchError(f"Can't read {place} ({found}). It must be {layout}.") from error
