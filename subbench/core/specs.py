"""The spec grammar, `[PREFIX:]NAME[:key=value,...]`."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from subbench.core.errors import SubbenchError
from subbench.core.options import changed_options

_KEY = r"[A-Za-z_][\w-]*="
_NO_SECRET = r"(?:pad|bos|eos|sep|cls|unk|mask|start|end|stop|first|last|sort|group|cache)[-_]"
_SECRET = rf"(?!{_NO_SECRET})(?:[\w-]+[-_](?:key|token|password|secret)|apikey|token|password|secret)"
HIDDEN = "***"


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
        raise SubbenchError(f"The spec '{spec}' has no name. Write NAME or NAME:key=value.")
    options: dict[str, str] = {}
    for pair in re.split(rf",\s*(?={_KEY})", rest[0]) if rest else ():
        key, _, value = pair.partition("=")
        key = key.replace("-", "_")
        if key in options:
            raise SubbenchError(f"The spec '{spec}' sets '{key}' twice. Keep one.")
        options[key] = value
    return name, options


def spec_of(component: Any) -> str:
    """A component's name in results: its own, with the options that differ from the defaults."""
    return with_options(str(component.name), changed_options(component))


def with_options(name: str, options: Mapping[str, Any]) -> str:
    written = ",".join(f"{key}={as_written(value)}" for key, value in options.items())
    return masked(f"{name}:{written}" if written else name)


def masked(spec: str) -> str:
    """Without the value of any option that is named as a secret is, such as `api_key` or `token`."""
    return re.sub(rf"(?i)([:,]\s*(?:{_SECRET})=).*?(?=,\s*{_KEY}|$)", rf"\1{HIDDEN}", spec)


def masked_options(options: Mapping[str, Any]) -> dict[str, Any]:
    return {key: HIDDEN if value and re.fullmatch(_SECRET, key, re.I) else value for key, value in options.items()}


def as_written(value: Any) -> str:
    """A value as users type it."""
    if isinstance(value, tuple | list):
        return "/".join(map(as_written, value))
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)
