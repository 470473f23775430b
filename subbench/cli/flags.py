"""Makes a command's flags from its settings."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import fields
from typing import Annotated, Any, get_args

import typer

from subbench.core.options import flag_name, options_of
from subbench.core.sequences import as_tuple
from subbench.study.settings import VERBS, VIEWS, Settings, ViewSettings

_METAVARS = {
    **dict.fromkeys(("out", "to"), "DIR"),
    **dict.fromkeys(("format", "precision", "encoding", "language"), "NAME"),
    "columns": "LIST",
    "suite": "NAME|FILE",
    "sizes": "LIST",
    "size": "N",
    "group_by": "FIELD",
    **dict.fromkeys(("predictions", "plugin"), "FILE"),
}


def with_flags(
    verb: str, function: Callable[[dict[str, Any]], None], arguments: Mapping[str, Any]
) -> Callable[..., None]:
    """`function` gets the flags that were given, as text: the settings convert and check them."""

    def command(**flags: Any) -> None:
        function({name: value for name, value in flags.items() if value not in (None, [])})

    owner, names = (ViewSettings, VIEWS[verb]) if verb in VIEWS else (Settings, VERBS[verb])
    command.__annotations__ = {**arguments, **{name: _annotation(owner, name) for name in names}}
    parameters = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
        for name, annotation in command.__annotations__.items()
    ]
    command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    return command


def _annotation(owner: type, name: str) -> Any:
    declared = options_of(owner)[name]
    annotated = next(field.type for field in fields(owner) if field.name == name)
    kind: Any = str | None
    spelling, text, shown = flag_name(name), declared.help, declared.shown
    metavar: str | None = _METAVARS.get(name, "N" if declared.limits else "NAME" if owner is ViewSettings else "SPEC")
    if bool in (annotated, *get_args(annotated)):
        kind, metavar, shown = bool | None, None, {True: "on", False: None}.get(shown, shown)
        spelling += "" if declared.default is False else "/" + flag_name(f"no_{name}")
    elif declared.parse is as_tuple:
        kind, text = list[str] | None, f"{text} Repeatable."
    if shown not in (None, ()):
        text += f"  [default: {shown}]"
    return Annotated[kind, typer.Option(spelling, help=text, metavar=metavar, show_default=False)]
