"""Which options of a plugin may hold a secret, and how they are kept out of errors."""

import dataclasses
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from enum import Enum
from types import NoneType
from typing import Annotated, Any, Literal, get_args, get_origin, get_type_hints

from subbench.registry.module_files import package_of

_SHORTEST_SECRET = 4
"""A shorter value would be found in any sentence."""


def private_options(component: object) -> dict[str, Any]:
    """The values of a plugin's options that take free text, unless it has declared them `public`."""
    if not dataclasses.is_dataclass(component) or package_of(type(component).__module__) == "subbench":
        return {}
    annotations = {field.name: field.type for field in dataclasses.fields(component)}
    with suppress(NameError):  # An annotation that can't be read counts as free text.
        annotations = get_type_hints(type(component))
    return {
        field.name: getattr(component, field.name)
        for field in dataclasses.fields(component)
        if "option" in field.metadata
        and not field.metadata["option"].public
        and _takes_free_text(annotations[field.name])
    }


def private_values(component: Any) -> dict[str, Any]:
    """Those to look for in free text. A default that is a plain word is no secret, and would be found everywhere."""
    values = private_options(component)
    for field in dataclasses.fields(component) if values else ():
        if field.name in values and is_plain_word(values[field.name]) and values[field.name] == field.default:
            values[field.name] = None
    return values


def is_plain_word(value: object) -> bool:
    return isinstance(value, str) and value.isalpha() and value.islower()


def _takes_free_text(annotation: Any) -> bool:
    origin, parts = get_origin(annotation), get_args(annotation)
    if origin is Literal or annotation in (bool, int, float, NoneType, ...):
        return False
    if origin is Annotated:
        return _takes_free_text(parts[0])
    if parts:
        return any(map(_takes_free_text, parts))
    return not (isinstance(annotation, type) and issubclass(annotation, Enum))


def texts_in(value: Any) -> list[str]:
    """An option's value as text, item by item."""
    if isinstance(value, Mapping):
        return texts_in(list(value.values()))
    if isinstance(value, list | tuple | set | frozenset):
        return [text for item in value for text in texts_in(item)]
    return [] if value is None or value == "" else [str(value)]


def replace_value(text: str, value: str, stand_in: str) -> str:
    """Replaces `value` wherever it is not part of a longer word."""
    if len(value) < _SHORTEST_SECRET or value not in text:
        return text
    return re.sub(rf"(?<!\w){re.escape(value)}(?!\w)", lambda _: stand_in, text)


def hide_private_values(content: Any, component: object) -> Any:
    """Text or JSON from a plugin, with `<name>` in place of the value of each of its private options."""
    values = [(text, name) for name, value in private_values(component).items() for text in texts_in(value)]

    def hide(text: str) -> str:
        for value, name in sorted(values, key=lambda pair: -len(pair[0])):
            text = replace_value(text, value, f"<{name}>")
        return text

    return map_texts(content, hide)


def map_texts(content: Any, change: Callable[[str], str]) -> Any:
    """JSON, with `change` applied to each text that is a value in it."""
    if isinstance(content, Mapping):
        return {key: map_texts(value, change) for key, value in content.items()}
    if isinstance(content, list | tuple):
        return [map_texts(item, change) for item in content]
    return change(content) if isinstance(content, str) else content
