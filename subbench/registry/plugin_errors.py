"""Says whose code raised an exception, where, and on which example."""

import dis
import inspect
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import FrameType
from typing import Any

from subbench.core.errors import SubbenchError, cause_of
from subbench.core.example import Example
from subbench.core.function_metric import FunctionMetric
from subbench.core.private_options import hide_private_values
from subbench.registry.module_files import package_of

_PLUMBING = ("subbench", "contextlib", "importlib", "pluggy", "ast")

PLUGINS: dict[str, str] = {}
"""The plugins that this process has imported, by their top-level module."""


def code_of(component: object) -> list[Any]:
    """Its classes, and the functions that it holds."""
    held = [value for value in getattr(component, "__dict__", {}).values() if inspect.isfunction(value)]
    return [*type(component).__mro__, *held]


def plugin_of(component: object) -> str | None:
    return next(
        (PLUGINS[name] for code in code_of(component) if (name := package_of(code.__module__)) in PLUGINS), None
    )


def is_built_in(component: object) -> bool:
    """Whether it runs only subbench's code, which reads neither the ids nor the extra fields of examples."""
    code = component.function if type(component) is FunctionMetric else type(component)
    return str(getattr(code, "__module__", "")).startswith("subbench.builtin.")


def plugin_suffix(component: object) -> str:
    """Words, with a leading space, that name its plugin; empty if it is built in."""
    plugin = plugin_of(component)
    return f" of the plugin '{plugin}'" if plugin else ""


def describe_component(kind: str, component: Any) -> str:
    """The start of a sentence about it."""
    return f"The {kind} '{component.name}'{plugin_suffix(component)}"


@contextmanager
def plugin_errors(what: str) -> Iterator[None]:
    """Turn an exception from other people's code into an error that names `what` was running."""
    try:
        yield
    except SubbenchError:
        raise
    except Exception as error:
        raise SubbenchError(f"{what} failed{on_example(error)}: {describe_exception(error)}") from error


@contextmanager
def component_errors(kind: str, component: Any) -> Iterator[None]:
    """`blame`, for a component's code. The error quotes none of its private options."""
    try:
        with plugin_errors(describe_component(kind, component)):
            yield
    except SubbenchError as error:
        error.args = tuple(hide_private_values(error.args, component))
        raise


def describe_exception(error: BaseException) -> str:
    """Its cause, and the last line that ran of the first foreign code that subbench called."""
    steps = [
        (package, frame, line)
        for frame, line in traceback.walk_tb(error.__traceback__)
        if (package := package_of(frame.f_globals.get("__name__", ""))) not in _PLUMBING
    ]
    if not steps or isinstance(error, SubbenchError):
        return cause_of(error)
    _, frame, line = next(step for step in reversed(steps) if step[0] == steps[0][0])
    return f"{cause_of(error)} ({Path(frame.f_code.co_filename).name}, line {line})"


def on_example(error: BaseException) -> str:
    """Words, with a leading space, that name the example in hand when `error` was raised; empty if none was."""
    found, step = "", error.__traceback__
    while step:
        for name in _live_names(step.tb_frame, step.tb_lasti):
            if isinstance(value := step.tb_frame.f_locals.get(name), Example):
                found = f" on example '{value.id}'"
        step = step.tb_next
    return found


def _live_names(frame: FrameType, offset: int) -> Iterator[str]:
    """Arguments, and what a running loop sets. A loop that has ended leaves an example behind that is not at fault."""
    yield from frame.f_code.co_varnames[: frame.f_code.co_argcount]
    steps = list(dis.get_instructions(frame.f_code))
    for loop in (step for step in steps if step.opname == "FOR_ITER" and step.offset < offset < step.argval):
        for step in steps:
            if step.opname.startswith(("STORE_FAST", "STORE_DEREF")) and loop.offset < step.offset < offset:
                yield from step.argval if isinstance(step.argval, tuple) else [step.argval]
