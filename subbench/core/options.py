"""Declares and checks typed options. One declaration serves flags, specs, suites, Python arguments and docs."""

import dataclasses
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Annotated, Any, TypeVar, get_args, get_origin, get_type_hints

from subbench.core.errors import SubbenchError, did_you_mean
from subbench.core.private_options import private_options, replace_value

T = TypeVar("T")


@dataclass(frozen=True)
class Option:
    """An option, as `option` declares it. `shown` is the default as help and docs give it."""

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
    if shown is None:
        shown = default
    declaration = Option(default, help, shown, parse, limits, affects_results, public)
    return dataclasses.field(default=default, kw_only=True, metadata={"option": declaration})


def inherit(owner: type, name: str) -> Any:
    """Declare an option like `owner`'s, which is None until it is set."""
    declaration = dataclasses.replace(options_of(owner)[name], default=None)
    return dataclasses.field(default=None, kw_only=True, metadata={"option": declaration})


def options_of(component: object) -> dict[str, Option]:
    """Return the options that a component or its class declares, by name."""
    if not dataclasses.is_dataclass(component):
        return {}
    fields = dataclasses.fields(component)
    return {field.name: field.metadata["option"] for field in fields if "option" in field.metadata}


def option_values(component: object) -> dict[str, Any]:
    """Return the values of the component's options that affect results."""
    declarations = options_of(component)
    return {name: getattr(component, name) for name in declarations if declarations[name].affects_results}


def changed_options(component: object) -> dict[str, Any]:
    """Return those of its `option_values` that differ from their defaults."""
    declarations = options_of(component)
    return {name: value for name, value in option_values(component).items() if value != declarations[name].default}


def flag_name(name: str) -> str:
    return "--" + name.replace("_", "-")


def configure(
    component: T,
    values: Mapping[str, Any],
    owner: str,
    spell: Callable[[str], str] = str,
    only: Collection[str] | None = None,
) -> T:
    """Return a copy of `component` with `values` set, and all its options converted and checked.

    Errors call the component `owner`, and an option `spell(name)`. `only` limits what `values` may set.
    """
    declarations = options_of(component)
    values = {name.replace("-", "_"): value for name, value in values.items()}
    _check_names(values, allowed=list(declarations if only is None else only), owner=owner)
    raw_values = changed_options(component) | values
    if not raw_values:
        return component
    annotations = get_type_hints(type(component), include_extras=True)
    converted = {}
    for name, value in raw_values.items():
        try:
            converted[name] = _convert(value, annotations[name], declarations[name])
        except ValueError as error:
            refusal = _word_refusal(value, error, is_private=name in private_options(component))
            raise SubbenchError(f"{owner}: {spell(name)} {refusal}.") from None
    return dataclasses.replace(component, **converted)  # type: ignore[type-var]


def _check_names(names: Collection[str], allowed: Collection[str], owner: str) -> None:
    for name in names:
        if name not in allowed:
            listing = f" Its options: {', '.join(allowed)}." if allowed else " It takes none."
            raise SubbenchError(f"{owner} has no option '{name}'.{did_you_mean(name, allowed) or listing}")


def _word_refusal(value: Any, error: ValueError, is_private: bool) -> str:
    if is_private:
        reason = replace_value(str(error), str(value), "it")
        return f"can't take the value that you gave: {reason}"
    return f"can't be {value!r}: {error}"


def _convert(value: Any, annotation: Any, declaration: Option) -> Any:
    """Return the user's value as the option's type, or raise `ValueError` with the reason."""
    import pydantic

    types = (annotation, *get_args(annotation))
    takes_a_list = any(get_origin(member) in (tuple, list) for member in types)
    if declaration.parse:
        value = declaration.parse(value)
    elif isinstance(value, str) and takes_a_list:
        value = value.split("/")
    elif isinstance(value, bool) and bool not in types:
        raise ValueError("it is not a switch")
    limits: dict[str, Any] = dict(declaration.limits)
    limited_type: Any = Annotated[annotation, pydantic.Field(**limits)]
    validator = pydantic.TypeAdapter(limited_type, config=pydantic.ConfigDict(allow_inf_nan=False))
    try:
        return validator.validate_python(value)
    except pydantic.ValidationError as error:
        message = error.errors()[0]["msg"]  # Such as "Input should be a valid integer, unable to parse ...".
        raise ValueError(message.replace("Input", "it").partition(", unable")[0]) from None
