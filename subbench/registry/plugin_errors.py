"""Says which plugin a component comes from, and names that plugin and its line in errors."""

import inspect
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from subbench.core.errors import FailedOnExample, SubbenchError, cause_of
from subbench.core.function_metric import FunctionMetric
from subbench.core.private_options import hide_private_values
from subbench.registry.failing_example import find_failing_example
from subbench.registry.module_files import package_of

_PACKAGES_THAT_CALL_PLUGINS = ("subbench", "contextlib", "importlib", "pluggy", "ast")

PLUGINS: dict[str, str] = {}
"""The names of the plugins that this process has imported, by their top-level module."""


def defining_packages(component: object) -> list[str]:
    """Return the top-level modules of the component's classes, and then those of the functions that it holds."""
    attributes = getattr(component, "__dict__", {}).values()
    definitions = [*type(component).__mro__, *filter(inspect.isfunction, attributes)]
    return [package_of(str(definition.__module__)) for definition in definitions]


def find_plugin(component: object) -> str | None:
    """Return the name of the plugin that defines the component, or None if no plugin does."""
    for package in defining_packages(component):
        if package in PLUGINS:
            return PLUGINS[package]
    return None


def is_built_in(component: object) -> bool:
    """Say whether it runs only subbench's code, which reads neither the ids nor the extra fields of examples."""
    definition = component.function if type(component) is FunctionMetric else type(component)
    return str(getattr(definition, "__module__", "")).startswith("subbench.builtin.")


def plugin_suffix(component: object) -> str:
    """Return words, with a leading space, that name the component's plugin. They are empty if it has none."""
    plugin = find_plugin(component)
    return f" of the plugin '{plugin}'" if plugin else ""


def describe_component(kind: str, component: Any) -> str:
    """Return the start of a sentence about the component, such as "The axis 'commas' of the plugin 'mine'"."""
    return f"The {kind} '{component.name}'{plugin_suffix(component)}"


@contextmanager
def plugin_errors(subject: str) -> Iterator[None]:
    """Turn an exception from other people's code into an error for the user, which starts with `subject`."""
    try:
        yield
    except FailedOnExample as failure:
        raise _error_for_user(subject, failure.error, failure.example_id) from failure.error
    except SubbenchError:
        raise
    except Exception as error:
        raise _error_for_user(subject, error, find_failing_example(error)) from error


def _error_for_user(subject: str, error: Exception, example_id: str | None) -> SubbenchError:
    place = "" if example_id is None else f" on example '{example_id}'"
    return SubbenchError(f"{subject} failed{place}: {describe_exception(error)}")


@contextmanager
def component_errors(kind: str, component: Any) -> Iterator[None]:
    """Do as `plugin_errors` does for a component's code, and keep its private options out of the error."""
    try:
        with plugin_errors(describe_component(kind, component)):
            yield
    except SubbenchError as error:
        error.args = tuple(hide_private_values(error.args, component))
        raise


def describe_exception(error: BaseException) -> str:
    """Return the exception's cause, with the plugin's file and line if it is not one of subbench's errors."""
    place = None if isinstance(error, SubbenchError) else _find_plugin_line(error)
    return f"{cause_of(error)} ({place})" if place else cause_of(error)


def _find_plugin_line(error: BaseException) -> str | None:
    """Name the last line that ran in the first foreign package that subbench called, and not in its libraries."""
    plugin_package = None
    place = None
    for frame, line in traceback.walk_tb(error.__traceback__):
        package = package_of(frame.f_globals.get("__name__", ""))
        if plugin_package is None and package not in _PACKAGES_THAT_CALL_PLUGINS:
            plugin_package = package
        if package == plugin_package:
            place = f"{Path(frame.f_code.co_filename).name}, line {line}"
    return place
