"""Starts Ray or joins it, and leaves it again."""

import logging
import os
import socket
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from unittest.mock import patch
from urllib.parse import urlsplit

import ray
from ray._private import ray_constants

from subbench import SubbenchError

_SECONDS_TO_CONNECT = 10


@contextmanager
def connect(address: str | None) -> Iterator[None]:
    """Start Ray or join it for the block. One that the user's program has started is used as it is, and left so."""
    with ExitStack() as cleanups:
        if not ray.is_initialized():
            cleanups.enter_context(patch.dict(os.environ, RAY_USAGE_STATS_ENABLED="0"))
            if address is None:
                # Ray runs any code that reaches its ports. This, its only switch for that, keeps them on 127.0.0.1.
                os.environ[ray_constants.ENABLE_RAY_CLUSTERS_ENV_VAR] = "0"
                cleanups.enter_context(patch.object(ray_constants, "ENABLE_RAY_CLUSTER", False))
            cleanups.callback(ray.shutdown)
            _start(address)
        yield


def _start(address: str | None) -> None:
    try:
        if address is None:
            ray.init("local", include_dashboard=False, log_to_driver=False, logging_level=logging.ERROR)
        else:
            _check_reachable(address)
            ray.init(address, log_to_driver=False, logging_level=logging.ERROR)
    except (OSError, ValueError) as error:
        raise SubbenchError(
            f"Can't use Ray at {address or 'this machine'} ({error}). Check it with `ray status`."
        ) from error


def _check_reachable(address: str) -> None:
    """Raise `OSError` soon if nothing listens there. Ray itself would keep trying for many minutes."""
    url = urlsplit(address if "://" in address else f"//{address}")
    if url.hostname and url.port:
        socket.create_connection((url.hostname, url.port), _SECONDS_TO_CONNECT).close()
