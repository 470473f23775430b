"""Sends a plugin file's code to workers, which may not see the file, or see it edited."""

import sys
from functools import lru_cache, partial
from typing import Any

from subbench.registry.module_files import modules_of


def send_by_value(package: str) -> None:
    import cloudpickle

    cloudpickle.register_pickle_by_value(sys.modules[package])
    for name in modules_of(package):
        own = [value for value in vars(sys.modules[name]).values() if getattr(value, "__module__", None) == name]
        for value in [*own, *(member for kind in own if isinstance(kind, type) for member in vars(kind).values())]:
            if hasattr(value, "cache_parameters"):  # cloudpickle would send an `lru_cache` by its name.
                value.__reduce_ex__ = partial(_cache_again, value.__wrapped__, value.cache_parameters())


def _cache_again(function: Any, parameters: dict[str, Any], _protocol: int) -> tuple[Any, ...]:
    return _cached, (function, parameters)


def _cached(function: Any, parameters: dict[str, Any]) -> Any:
    return lru_cache(**parameters)(function)
