"""Which part of some stores a command is to read."""

from dataclasses import dataclass
from typing import Annotated

from annotated_types import Ge

from subbench.core.options import option
from subbench.core.sequences import as_tuple


@dataclass(frozen=True)
class Filters:
    axis: tuple[str, ...] = option((), "Only this axis.", parse=as_tuple)
    model: tuple[str, ...] = option((), "Only this model.", parse=as_tuple)
    metric: tuple[str, ...] = option((), "Only this metric.", parse=as_tuple)
    dataset: tuple[str, ...] = option((), "Only this dataset.", parse=as_tuple)
    size: tuple[Annotated[int, Ge(1)], ...] = option((), "Only this training size.", parse=as_tuple)
    group_by: str | None = option(
        None,
        "What intervals take for one document: title, passage, example or an extra field.",
        shown="as in the studies",
    )
    older: bool = option(False, "Also show the older results of a name that was run again.")
