"""Writes a study's settings as a command line."""

import shlex
from collections.abc import Mapping, Sequence
from typing import Any

from subbench.core.options import flag_name
from subbench.core.sequences import as_tuple
from subbench.core.specs import format_value
from subbench.reporting.blocks import Command
from subbench.study.settings import VERBS, Settings, as_json

_MOST_SIZES_LISTED = 3


def build_command(verb: str, settings: Mapping[str, Any]) -> Command:
    """Return the command that has a flag for each setting that is not the default. It names no suite.

    `settings` may come from a stranger's store, so they choose neither the flags nor how they are quoted.
    """
    defaults = Settings(verb=verb).to_json()
    parts = [f"subbench {verb}"]
    for name in VERBS[verb]:
        value = as_json(settings.get(name))
        if name != "suite" and value not in (None, defaults[name]):
            parts += _format_flags(name, value)
    return Command.of(parts)


def _format_flags(name: str, value: Any) -> list[str]:
    """Return the flags for one setting. A list repeats its flag for each item."""
    if isinstance(value, bool):
        return [flag_name(name if value else f"no_{name}")]
    items = [_format_sizes_argument(value)] if name == "sizes" else as_tuple(value)
    return [f"{flag_name(name)} {shlex.quote(format_value(item))}" for item in items if item != ""]


def _format_sizes_argument(sizes: Sequence[Any]) -> str:
    """Write many evenly spaced sizes as FIRST:LAST:STEP, and any others as a list."""
    if len(sizes) > _MOST_SIZES_LISTED and "all" not in sizes:
        step = sizes[1] - sizes[0]
        if step > 0 and list(sizes) == list(range(sizes[0], sizes[-1] + 1, step)):
            return f"{sizes[0]}:{sizes[-1]}:{step}"
    return ",".join(map(str, sizes))
