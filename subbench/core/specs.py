"""The spec grammar, `[PREFIX:]NAME[:key=value,...]`."""

import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from subbench.core.errors import SubbenchError
from subbench.core.options import changed_options, options_of

_KEY = r"[A-Za-z_][\w-]*="
_NO_SECRET = r"(?:pad|bos|eos|sep|cls|unk|mask|start|end|stop|first|last|sort|group|cache)[-_]"
_SECRET = (
    rf"(?!{_NO_SECRET})(?:(?:[\w-]*[-_]|api|access|secret|auth)?(?:key|token|auth)|[\w-]*(?:passw(?:or)?d|secret))"
)
HIDDEN = "***"
OPTION = re.compile(rf"([:,]\s*)({_KEY[:-1]})=(.*?)(?=,\s*{_KEY}|$)", re.DOTALL)
"""One option of a spec: the mark before it, its key and its value."""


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
    """The name, with its prefix if it has one, and the options."""
    name, *rest = re.split(f":(?={_KEY})", spec.strip(), maxsplit=1)
    if not name:
        raise SubbenchError(f"The spec '{_without_values(spec)}' has no name. Write NAME or NAME:key=value.")
    if re.search(rf"[,;]\s*{_KEY}", name) and not os.path.lexists(name):
        start = re.split(rf"[,;]\s*{_KEY}", name)[0]
        raise SubbenchError(f"The options of '{start}' must follow a colon, as in {start}:key=value.")
    options: dict[str, str] = {}
    for pair in re.split(rf",\s*(?={_KEY})", rest[0]) if rest else ():
        key, _, value = pair.partition("=")
        key = key.replace("-", "_")
        if key in options:
            raise SubbenchError(f"The spec '{_without_values(spec)}' sets '{key}' twice. Keep one.")
        options[key] = value
    return name, options


def _without_values(spec: str) -> str:
    """For an error, before it is known which options are private."""
    return OPTION.sub(r"\1\2=...", spec)


def spec_of(component: Any) -> str:
    """A component's name in results: its own, with the options that differ from the defaults."""
    options, declared = changed_options(component), options_of(component)
    hidden = mask_secret_options({name: value for name, value in options.items() if not declared[name].public})
    return with_options(mask_secrets(str(component.name)), options | hidden)


def with_options(name: str, options: Mapping[str, Any]) -> str:
    written = ",".join(f"{key}={format_value(value)}" for key, value in options.items())
    return f"{name}:{written}" if written else name


def mask_secrets(spec: str) -> str:
    """Without the value of any option that is named as a secret is, such as `api_key` or `token`."""
    return re.sub(rf"(?i)([:,]\s*(?:{_SECRET})=).*?(?=,\s*{_KEY}|$)", rf"\1{HIDDEN}", spec)


def mask_secret_options(options: Mapping[str, Any]) -> dict[str, Any]:
    return {key: HIDDEN if value and re.fullmatch(_SECRET, key, re.I) else value for key, value in options.items()}


def format_value(value: Any) -> str:
    """A value as users type it."""
    if isinstance(value, tuple | list):
        return "/".join(map(format_value, value))
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def split_crossing(spec: str) -> list[str]:
    """Return the specs that `A+B` crosses. A plus before a digit, as in 1e+3, crosses nothing."""
    return re.split(r"\+(?=\s*[^\W\d])", spec)
