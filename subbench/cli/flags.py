"""Makes a command's flags from its settings."""

import inspect
from collections.abc import Callable
from typing import Annotated, Any

import typer

from subbench.core.options import flag, options_of
from subbench.study.settings import several

_METAVARS = {
    "out": "DIR",
    "to": "DIR",
    "suite": "NAME|FILE",
    "sizes": "LIST",
    "format": "NAME",
    "precision": "NAME",
}


def with_flags(settings: type) -> Callable[[Callable[[dict[str, Any]], None]], Callable[..., None]]:
    """The function gets the flags that were given, as text: the settings convert and check them."""

    def decorate(function: Callable[[dict[str, Any]], None]) -> Callable[..., None]:
        def command(**flags: Any) -> None:
            function({name: value for name, value in flags.items() if value not in (None, [])})

        own_first = sorted(options_of(settings), key=lambda name: name not in settings.__annotations__)
        parameters = [_parameter(settings, name) for name in own_first]
        command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        command.__doc__ = settings.__doc__
        return command

    return decorate


def _parameter(settings: type, name: str) -> inspect.Parameter:
    declared = options_of(settings)[name]
    kind: Any = str | None
    spelling, text, shown = flag(name), declared.help, declared.shown
    metavar: str | None = _METAVARS.get(name, "N" if _is_number(settings, name) else "SPEC")
    if isinstance(declared.default, bool):
        kind, metavar, shown = bool | None, None, "on" if declared.default else None
        spelling += "/" + flag(f"no_{name}") if declared.default else ""
    elif declared.parse is several:
        kind, text = list[str] | None, f"{text} Repeatable."
    if shown not in (None, ()):
        text += f"  [default: {shown}]"
    annotation = Annotated[kind, typer.Option(spelling, help=text, metavar=metavar, show_default=False)]
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)


def _is_number(settings: type, name: str) -> bool:
    return bool(options_of(settings)[name].limits)
