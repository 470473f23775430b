"""Reads and writes specs, whose grammar is `[PREFIX:]NAME[:key=value,...]`."""

import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from subbench.core.errors import SubbenchError
from subbench.core.options import changed_options, options_of

_KEY = r"[A-Za-z_][\w-]*"
_REST_OF_VALUE = rf".*?(?=,\s*{_KEY}=|$)"
_HARMLESS_START = r"(?:pad|bos|eos|sep|cls|unk|mask|start|end|stop|first|last|sort|group|cache)[-_]"
"""Keys such as `pad_token` and `sort_key` only look like those of secrets."""
_CREDENTIAL = r"(?:[\w-]*[-_]|api|access|secret|auth)?(?:key|token|auth)"
_PASSWORD = r"[\w-]*(?:passw(?:or)?d|secret)"
_SECRET_KEY = rf"(?!{_HARMLESS_START})(?:{_CREDENTIAL}|{_PASSWORD})"
HIDDEN = "***"
OPTION_PATTERN = re.compile(rf"([:,]\s*)({_KEY})=({_REST_OF_VALUE})", re.DOTALL)
"""Matches one option of a spec. Its groups are the mark before it, its key and its value."""


@dataclass(frozen=True)
class Prefix:
    """A family of components: `name:rest` is `build(rest)`.

    The `default` prefix of a kind also gets every name that nothing else claims, and may return None to decline.
    For `subbench plugin check`, `example(folder)` gives a `rest` that needs no network. It may write in `folder`.
    """

    name: str
    build: Callable[[str], Any]
    summary: str = ""
    default: bool = False
    example: Callable[[Path], str] | None = None


def parse_spec(spec: str) -> tuple[str, dict[str, str]]:
    """Return the spec's name, with its prefix if it has one, and its options."""
    name, *rest = re.split(f":(?={_KEY}=)", spec.strip(), maxsplit=1)
    if not name:
        raise SubbenchError(f"The spec '{_without_values(spec)}' has no name. Write NAME or NAME:key=value.")
    stray_option = re.search(rf"[,;]\s*{_KEY}=", name)
    if stray_option and not os.path.lexists(name):
        start = name[: stray_option.start()]
        raise SubbenchError(f"The options of '{start}' must follow a colon, as in {start}:key=value.")
    if not rest:
        return name, {}
    options: dict[str, str] = {}
    for pair in re.split(rf",\s*(?={_KEY}=)", rest[0]):
        key, _, value = pair.partition("=")
        key = key.replace("-", "_")
        if key in options:
            raise SubbenchError(f"The spec '{_without_values(spec)}' sets '{key}' twice. Keep one.")
        options[key] = value
    return name, options


def _without_values(spec: str) -> str:
    """Return the spec in a form that an error may quote before it is known which options are private."""
    return OPTION_PATTERN.sub(r"\1\2=...", spec)


def spec_of(component: Any) -> str:
    """Return the name that a component has in results: its own, with the options that differ from the defaults."""
    options = changed_options(component)
    declarations = options_of(component)
    not_public = {name: value for name, value in options.items() if not declarations[name].public}
    return with_options(mask_secrets(str(component.name)), options | mask_secret_options(not_public))


def with_options(name: str, options: Mapping[str, Any]) -> str:
    """Return the spec for a name and its options."""
    pairs = ",".join(f"{key}={format_value(value)}" for key, value in options.items())
    return f"{name}:{pairs}" if pairs else name


def mask_secrets(spec: str) -> str:
    """Hide the value of any option in a spec that is named like a secret, such as `api_key` or `token`."""
    return re.sub(rf"(?i)([:,]\s*{_SECRET_KEY}=){_REST_OF_VALUE}", rf"\1{HIDDEN}", spec)


def mask_secret_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """Return the options, with the value hidden for any that is named like a secret."""
    masked = dict(options)
    for key, value in options.items():
        if value and re.fullmatch(_SECRET_KEY, key, re.IGNORECASE):
            masked[key] = HIDDEN
    return masked


def format_value(value: Any) -> str:
    """Return a value as users type it in a spec."""
    if isinstance(value, tuple | list):
        return "/".join(map(format_value, value))
    if isinstance(value, float):
        return str(value).removesuffix(".0")
    return str(value)


def split_crossing(spec: str) -> list[str]:
    """Return the specs that `A+B` crosses. A plus before a digit, as in 1e+3, crosses nothing."""
    return re.split(r"\+(?=\s*[^\W\d])", spec)
