"""Makes glibc keep the memory that one pass frees for the next. With any other C library, this does nothing.

By itself glibc hands that memory back to the system, and the page faults that follow take a sixth of a step.
"""

import ctypes
import platform
import time
from functools import cache

# These are `mallopt`'s parameters, from malloc.h, and the largest values that it takes for them.
_M_TRIM_THRESHOLD = -1
_M_MMAP_THRESHOLD = -3
_LARGEST_TRIM_THRESHOLD = 2**31 - 1
_LARGEST_MMAP_THRESHOLD = 2**25

_SECONDS_BETWEEN_RELEASES = 300
_last_release_time = 0.0


def reuse_freed_memory() -> None:
    """Call this before each step. Now and then it frees the holes that passes of ever new lengths leave."""
    if glibc := _load_glibc():
        glibc.mallopt(_M_TRIM_THRESHOLD, _LARGEST_TRIM_THRESHOLD)
        glibc.mallopt(_M_MMAP_THRESHOLD, _LARGEST_MMAP_THRESHOLD)
    if time.monotonic() - _last_release_time > _SECONDS_BETWEEN_RELEASES:
        release_freed_memory()


def release_freed_memory() -> None:
    """Give every free page of the heap back to the system."""
    global _last_release_time
    _last_release_time = time.monotonic()
    if glibc := _load_glibc():
        glibc.malloc_trim(0)


@cache
def _load_glibc() -> ctypes.CDLL | None:
    library_name, _version = platform.libc_ver()
    return ctypes.CDLL(None) if library_name == "glibc" else None
