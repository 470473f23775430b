"""What the readers of files share."""

import gzip
import io
import json
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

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


def numbered_lines(path: Path, encoding: str = "utf-8-sig") -> Iterator[tuple[int, str]]:
    """Those that aren't blank. Unlike `str.splitlines`, this doesn't break at a separator inside JSON text."""
    lines = enumerate(io.StringIO(read_text(path, encoding), newline=None), 1)
    return ((number, line.strip()) for number, line in lines if line.strip())


def parse_json(text: str) -> Any:
    """An offset that was saved as 12.0 is 12."""
    return json.loads(text, parse_float=lambda digits: int(n) if (n := float(digits)).is_integer() else n)


@contextmanager
def expecting(place: object, layout: str) -> Iterator[None]:
    """Turn a fault in parsing `place` into an error that says what `layout` was wanted."""
    try:
        yield
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        found = f"there is no {error}" if isinstance(error, KeyError) else cause(error)
        raise SubbenchError(f"Can't read {place} ({found}). It must be {layout}.") from error
