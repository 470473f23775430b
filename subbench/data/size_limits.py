"""Sets the most that subbench reads.

Real data lies well below each limit, so what passes one is a mistake or a trap.
"""

from collections.abc import Mapping
from typing import Any

from subbench.core.errors import SubbenchError

BYTES = 4 * 10**9
"""A file may hold this many bytes, after decompression."""
RECORDS = 10**7
CONTEXT = 5 * 10**6
"""A context, or any cell of a table, may hold this many characters."""
NESTING = 50


def check_size(source: object, size: int = 0, records: int = 0) -> None:
    """Refuse a source of too many bytes or records."""
    if size > BYTES:
        raise SubbenchError(f"{source} holds over {BYTES // 10**9} GB, unpacked, which is the limit. Use a part of it.")
    if records > RECORDS:
        raise SubbenchError(f"{source} holds over {RECORDS:,} records, which is the limit. Use a part of it.")


def too_deep_error(place: object) -> SubbenchError:
    return SubbenchError(f"Can't read {place}: it is nested over {NESTING} levels deep, which is the limit.")


def check_nesting(value: Any, levels_left: int = NESTING) -> None:
    """Raise `RecursionError` for a value that is nested too deeply, as the JSON parser does for one deeper still."""
    if not isinstance(value, Mapping | list | tuple):
        return
    if not levels_left:
        raise RecursionError
    items = value.values() if isinstance(value, Mapping) else value
    for item in items:
        check_nesting(item, levels_left - 1)
