"""Starts Ray or joins it, and leaves it again."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager

from subbench import SubbenchError


@contextmanager
def connected(address: str | None) -> Iterator[None]:
    """A Ray that the user's own program has started is used as it is, and left running."""
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    if address is None:
        # Ray runs any code that reaches its ports. Whatever this variable's name, it keeps them on 127.0.0.1.
        os.environ.setdefault("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
    import ray

    if ray.is_initialized():
        yield
        return
    try:
        try:
            own = {} if address else {"include_dashboard": False}
            ray.init(address or "local", log_to_driver=False, logging_level=logging.ERROR, **own)  # type: ignore[arg-type]
        except ConnectionError as error:
            raise SubbenchError(f"Can't reach Ray at {address} ({error}). Check that with `ray status`.") from error
        yield
    finally:
        ray.shutdown()
