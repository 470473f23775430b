"""The most that subbench reads. Real data lies well below each limit, so what passes one is a mistake or a trap."""

from collections.abc import Mapping
from typing import Any

from subbench.core.errors import SubbenchError

BYTES = 4 * 10**9
"""In one file, after decompression."""
RECORDS = 10**7
CONTEXT = 5 * 10**6
"""Characters in a context, or in any cell of a table."""
NESTING = 50


def check_size(source: object, size: int = 0, records: int = 0) -> None:
    if size > BYTES:
        raise SubbenchError(f"{source} holds over {BYTES // 10**9} GB, unpacked, which is the limit. Use a part of it.")
    if records > RECORDS:
        raise SubbenchError(f"{source} holds over {RECORDS:,} records, which is the limit. Use a part of it.")


def too_deep(place: object) -> SubbenchError:
    return SubbenchError(f"Can't read {place}: it is nested over {NESTING} levels deep, which is the limit.")


def check_nesting(value: Any, room: int = NESTING) -> None:
    """Raises `RecursionError`, as the JSON parser does for what is deeper still."""
    if isinstance(value, Mapping | list | tuple):
        if not room:
            raise RecursionError
        for item in value.values() if isinstance(value, Mapping) else value:
            check_nesting(item, room - 1)
