"""`subbench run`."""

from typing import Any

from subbench.api.run import run
from subbench.cli.flags import with_flags
from subbench.cli.output import show_study
from subbench.study.settings import Settings


@with_flags(Settings)
def command(flags: dict[str, Any]) -> None:
    show_study(lambda: run(**flags))
