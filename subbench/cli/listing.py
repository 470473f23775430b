"""`subbench list`."""

from typing import Any

from subbench.api.listing import installed
from subbench.cli.flags import with_flags
from subbench.cli.output import show
from subbench.study.settings import Listing


@with_flags(Listing)
def command(flags: dict[str, Any]) -> None:
    show(installed(**flags))
