"""Makes a command's flags from its settings."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import fields
from typing import Annotated, Any, get_args

import typer

from subbench.core.options import Option, flag_name, options_of
from subbench.core.sequences import as_tuple
from subbench.study.settings import VERBS, VIEWS, Settings, ViewSettings

_METAVARS = {
    "columns": "LIST",
    "encoding": "NAME",
    "format": "NAME",
    "group_by": "FIELD",
    "language": "NAME",
    "out": "DIR",
    "plugin": "FILE",
    "precision": "NAME",
    "predictions": "FILE",
    "size": "N",
    "sizes": "LIST",
    "study": "KEY",
    "suite": "NAME|FILE",
    "to": "DIR",
    "train_on": "ROW",
}


def add_flags(
    verb: str, function: Callable[[dict[str, Any]], None], positional_arguments: Mapping[str, Any]
) -> Callable[..., None]:
    """Wrap `function` in a command whose signature tells typer the verb's flags.

    `function` gets the flags that were given, as text: the settings convert and check them.
    """

    def command(**flags: Any) -> None:
        function({name: value for name, value in flags.items() if value not in (None, [])})

    annotations = dict(positional_arguments)
    if verb in VIEWS:
        annotations |= {name: _annotate_flag(ViewSettings, name) for name in VIEWS[verb]}
    else:
        annotations |= {name: _annotate_flag(Settings, name) for name in VERBS[verb]}
    parameters = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
        for name, annotation in annotations.items()
    ]
    command.__annotations__ = annotations
    command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    return command


def _annotate_flag(settings_class: type, name: str) -> Any:
    """Return the annotation from which typer makes the flag for one setting."""
    option = options_of(settings_class)[name]
    setting_type = next(field.type for field in fields(settings_class) if field.name == name)
    if bool in (setting_type, *get_args(setting_type)):
        return _annotate_switch(name, option)
    is_repeatable = option.parse is as_tuple
    help_text = f"{option.help} Repeatable." if is_repeatable else option.help
    metavar = _choose_metavar(settings_class, name, option)
    flag = typer.Option(
        flag_name(name), help=_add_default(help_text, option.shown), metavar=metavar, show_default=False
    )
    if is_repeatable:
        return Annotated[list[str] | None, flag]
    return Annotated[str | None, flag]


def _annotate_switch(name: str, option: Option) -> Any:
    spelling = flag_name(name)
    if option.default is not False:
        spelling += "/" + flag_name(f"no_{name}")
    shown_default = {True: "on", False: None}.get(option.shown, option.shown)
    flag = typer.Option(spelling, help=_add_default(option.help, shown_default), show_default=False)
    return Annotated[bool | None, flag]


def _choose_metavar(settings_class: type, name: str, option: Option) -> str:
    if name in _METAVARS:
        return _METAVARS[name]
    if option.limits:
        return "N"
    return "NAME" if settings_class is ViewSettings else "SPEC"


def _add_default(help_text: str, default: object) -> str:
    return help_text if default in (None, ()) else f"{help_text}  [default: {default}]"
