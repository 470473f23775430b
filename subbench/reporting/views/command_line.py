"""The command line that gives a study's settings."""

import shlex
from collections.abc import Mapping, Sequence
from typing import Any

from subbench.core.options import flag_name
from subbench.core.sequences import as_tuple
from subbench.core.specs import format_value
from subbench.reporting.blocks import Command
from subbench.study.settings import VERBS, Settings, as_json


def command_line(verb: str, settings: Mapping[str, Any]) -> Command:
    """It has a flag for each setting that is not the default, and names no suite.

    `settings` may come from a stranger's store, so they choose neither the flags nor how they are quoted.
    """
    defaults, parts = Settings(verb=verb).to_json(), [f"subbench {verb}"]
    for name in VERBS[verb]:
        value = as_json(settings.get(name))
        if name == "suite" or value in (None, defaults[name]):
            continue
        if isinstance(value, bool):
            parts.append(flag_name(name if value else f"no_{name}"))
        else:
            items = [_sizes(value)] if name == "sizes" else as_tuple(value)
            parts += [f"{flag_name(name)} {shlex.quote(format_value(item))}" for item in items if item != ""]
    return Command.of(parts)


def _sizes(sizes: Sequence[int]) -> str:
    step = sizes[1] - sizes[0] if len(sizes) > 3 else 0
    even = step > 0 and list(sizes) == list(range(sizes[0], sizes[-1] + 1, step))
    return f"{sizes[0]}:{sizes[-1]}:{step}" if even else ",".join(map(str, sizes))
