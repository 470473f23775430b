"""Typed options: one declaration serves flags, specs, suites, Python arguments and docs."""

import dataclasses
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Annotated, Any, TypeVar, get_args, get_origin, get_type_hints

from subbench.core.errors import SubbenchError, did_you_mean
from subbench.core.private_options import private_options, replace_value

T = TypeVar("T")


@dataclass(frozen=True)
class Option:
    """What `option` declares. `shown` is the default as help and docs give it."""

    default: Any
    help: str
    shown: Any
    parse: Callable[[Any], Any] | None
    limits: Mapping[str, float]
    affects_results: bool = True
    public: bool = False


def option(
    default: T,
    help: str,
    *,
    shown: Any = None,
    parse: Callable[[Any], Any] | None = None,
    affects_results: bool = True,
    public: bool = False,
    **limits: float,
) -> T:
    """Declare a dataclass field that users can set. Its annotation is its type.

    `limits` are `gt`, `ge`, `lt` and `le`. `parse` sees the user's value first and may raise `ValueError`.
    An option such as a number of threads has `affects_results=False`, which keeps it out of names and cells' keys.
    One that takes free text may hold a secret, so it is neither published nor quoted in errors unless it is `public`.
    """
    declared = Option(default, help, default if shown is None else shown, parse, limits, affects_results, public)
    return dataclasses.field(default=default, kw_only=True, metadata={"option": declared})


def inherit(owner: type, name: str) -> Any:
    """Declare an option like `owner`'s, which is None until it is set."""
    like = options_of(owner)[name]
    return dataclasses.field(default=None, kw_only=True, metadata={"option": dataclasses.replace(like, default=None)})


def options_of(component: object) -> dict[str, Option]:
    """The options that a component or its class declares."""
    if not dataclasses.is_dataclass(component):
        return {}
    return {f.name: f.metadata["option"] for f in dataclasses.fields(component) if "option" in f.metadata}


def option_values(component: object) -> dict[str, Any]:
    """Of those that affect results."""
    return {name: getattr(component, name) for name, one in options_of(component).items() if one.affects_results}


def changed_options(component: object) -> dict[str, Any]:
    """The `option_values` that differ from their defaults."""
    declared = options_of(component)
    return {name: value for name, value in option_values(component).items() if value != declared[name].default}


def flag_name(name: str) -> str:
    return "--" + name.replace("_", "-")


def configure(
    component: T,
    values: Mapping[str, Any],
    owner: str,
    spell: Callable[[str], str] = str,
    only: Collection[str] | None = None,
) -> T:
    """A copy of `component` with `values` set, and all its options converted and checked.

    Errors call the component `owner`, and an option `spell(name)`. `only` limits what `values` may set.
    """
    declared = options_of(component)
    values = {key.replace("-", "_"): value for key, value in values.items()}
    allowed = list(declared if only is None else only)
    for key in values:
        if key not in allowed:
            known = f"Its options: {', '.join(allowed)}." if allowed else "It takes none."
            raise SubbenchError(f"{owner} has no option '{key}'.{did_you_mean(key, allowed) or ' ' + known}")
    wanted = changed_options(component) | values
    if not wanted:
        return component
    types = get_type_hints(type(component), include_extras=True)
    for key, value in wanted.items():
        try:
            wanted[key] = _convert(value, types[key], declared[key])
        except ValueError as error:
            if key in private_options(component):
                reason = replace_value(str(error), str(value), "it")
                raise SubbenchError(f"{owner}: {spell(key)} can't take the value that you gave: {reason}.") from None
            raise SubbenchError(f"{owner}: {spell(key)} can't be {value!r}: {error}.") from None
    return dataclasses.replace(component, **wanted)  # type: ignore[type-var]


def _convert(value: Any, annotation: Any, declared: Option) -> Any:
    import pydantic

    kinds = (annotation, *get_args(annotation))
    if declared.parse:
        value = declared.parse(value)
    elif isinstance(value, str) and any(get_origin(kind) in (tuple, list) for kind in kinds):
        value = value.split("/")
    elif isinstance(value, bool) and bool not in kinds:
        raise ValueError("it is not a switch")
    limits: dict[str, Any] = dict(declared.limits)
    config = pydantic.ConfigDict(allow_inf_nan=False)
    try:
        return pydantic.TypeAdapter(Annotated[annotation, pydantic.Field(**limits)], config=config).validate_python(
            value
        )
    except pydantic.ValidationError as error:
        raise ValueError(error.errors()[0]["msg"].replace("Input", "it").partition(", unable")[0]) from None
