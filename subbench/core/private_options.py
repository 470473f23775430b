"""Finds the options of a plugin that may hold a secret, and keeps their values out of text."""

import dataclasses
import json
import re
import shlex
from collections.abc import Callable, Mapping
from contextlib import suppress
from enum import Enum
from functools import lru_cache
from types import NoneType
from typing import Annotated, Any, Literal, get_args, get_origin, get_type_hints

_SHORTEST_SECRET = 4
"""A shorter value would be found in any sentence."""
_START_OF_WORD = r"(?:(?<!\w)|(?<=%[0-9A-Fa-f]{2})|(?<=%25[0-9A-Fa-f]{2})|(?<=\\[nrt])|(?<=\\u[0-9A-Fa-f]{4}))"
"""An escaped separator, such as the %20 of "Bearer%20KEY", ends in a letter or a digit and still starts a word."""


def private_options(component: object) -> dict[str, Any]:
    """Return the values of a plugin's options that take free text, unless it has declared them `public`."""
    is_built_in = type(component).__module__.partition(".")[0] == "subbench"
    if is_built_in or not dataclasses.is_dataclass(component):
        return {}
    annotations = {field.name: field.type for field in dataclasses.fields(component)}
    with suppress(NameError):  # An annotation that can't be read counts as free text.
        annotations = get_type_hints(type(component))
    values = {}
    for field in dataclasses.fields(component):
        option = field.metadata.get("option")
        if option and not option.public and _takes_free_text(annotations[field.name]):
            values[field.name] = getattr(component, field.name)
    return values


def private_values(component: Any) -> dict[str, Any]:
    """Return the private options to look for in free text.

    A default that is a plain word is no secret and would be found everywhere, so None takes its place.
    """
    values = private_options(component)
    if not values:
        return {}
    defaults = {field.name: field.default for field in dataclasses.fields(component)}
    return {name: None if is_plain_word(value) and value == defaults[name] else value for name, value in values.items()}


def is_plain_word(value: object) -> bool:
    return isinstance(value, str) and value.isalpha() and value.islower()


def _takes_free_text(annotation: Any) -> bool:
    origin = get_origin(annotation)
    arguments = get_args(annotation)
    if origin is Literal or annotation in (bool, int, float, NoneType, ...):
        return False
    if origin is Annotated:
        return _takes_free_text(arguments[0])
    if arguments:
        return any(map(_takes_free_text, arguments))
    return not (isinstance(annotation, type) and issubclass(annotation, Enum))


def list_texts(value: Any) -> list[str]:
    """Return an option's value as text, with one entry for each item that it holds."""
    if isinstance(value, Mapping):
        return list_texts(list(value.values()))
    if isinstance(value, list | tuple | set | frozenset):
        return [text for item in value for text in list_texts(item)]
    if value is None or value == "":
        return []
    return [str(value)]


def replace_value(text: str, value: str, stand_in: str) -> str:
    """Replace `value`, plain or escaped, wherever it is not part of a longer word."""
    if len(value) < _SHORTEST_SECRET:
        return text
    return _pattern_for(value).sub(lambda _: stand_in, text)


@lru_cache(maxsize=256)
def _pattern_for(value: str) -> re.Pattern[str]:
    """Match the value character by character, since libraries differ in which characters they escape."""
    characters = "".join(map(_pattern_for_character, value))
    return re.compile(rf"{_START_OF_WORD}{characters}(?!\w)")


def _pattern_for_character(character: str) -> str:
    if character.isascii() and character.isalnum():
        return character
    # A message may be escaped twice, as when an exception shows the repr of a JSON body.
    escaped_twice = set()
    for spelling in _escape_in_every_way(character):
        escaped_twice |= _escape_in_every_way(spelling)
    longest_first = sorted(escaped_twice, key=len, reverse=True)
    return f"(?i:{'|'.join(map(re.escape, longest_first))})"


def _escape_in_every_way(text: str) -> set[str]:
    """Return the text as it is, and as a URL, JSON, Python, HTML and a shell would write it."""
    import html
    from urllib.parse import quote_plus

    encoded = text.encode(errors="backslashreplace")
    return {
        text,
        quote_plus(encoded),
        "".join(f"%{byte:02X}" for byte in encoded),
        json.dumps(text)[1:-1],
        "".join(f"\\u{ord(character):04x}" for character in text),
        text.replace("/", "\\/"),
        text.replace("'", "\\'"),
        ascii(text)[1:-1],
        repr(encoded)[2:-1],
        html.escape(text),
        "".join(f"&#{ord(character)};" for character in text),
        shlex.quote(f" {text}")[2:-1],  # The space makes it put quotes around any text.
    }


def hide_private_values(content: Any, component: object) -> Any:
    """Return text or JSON from a plugin, with `<name>` in place of the value of each of its private options."""
    names_by_secret: dict[str, str] = {}
    for name, value in private_values(component).items():
        for text in list_texts(value):
            for secret in text, *text.splitlines():  # An error is cut after its first line.
                names_by_secret.setdefault(secret, name)
    longest_first = sorted(names_by_secret, key=len, reverse=True)

    def hide(text: str) -> str:
        for secret in longest_first:
            text = replace_value(text, secret, f"<{names_by_secret[secret]}>")
        return text

    return map_texts(content, hide)


def map_texts(content: Any, change: Callable[[str], str]) -> Any:
    """Return a copy of some JSON, with `change` applied to each text that is a value in it."""
    if isinstance(content, Mapping):
        return {key: map_texts(value, change) for key, value in content.items()}
    if isinstance(content, list | tuple):
        return [map_texts(item, change) for item in content]
    return change(content) if isinstance(content, str) else content
