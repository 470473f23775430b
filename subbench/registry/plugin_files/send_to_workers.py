"""Has a plugin file's code pickled with its models, since a worker may not see the file, or see it edited."""

import copyreg
from collections.abc import Callable
from functools import lru_cache
from types import ModuleType
from typing import Any

from subbench.registry.module_files import package_of

_packages_sent_by_value: set[str] = set()


def send_by_value(module: ModuleType) -> None:
    """Make cloudpickle write out the module's functions and classes, where it would only name them."""
    import cloudpickle

    cloudpickle.register_pickle_by_value(module)
    _packages_sent_by_value.add(module.__name__)
    # cloudpickle names an `lru_cache` even in such a module.
    copyreg.pickle(type(lru_cache(len)), _reduce_cached_function)


def _reduce_cached_function(function: Any) -> Any:
    if package_of(str(function.__module__)) not in _packages_sent_by_value:
        return function.__reduce__()
    return _add_cache, (function.__wrapped__, function.cache_parameters())


def _add_cache(function: Callable[..., Any], parameters: dict[str, Any]) -> Any:
    return lru_cache(**parameters)(function)
