"""`--executor ray`: cells run on a Ray of this machine's, or on a cluster."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

import subbench
from subbench import Example, Failure, Progress, Result, Task


@dataclass(frozen=True)
class Ray:
    """A Ray cluster, or with no address a Ray on this machine."""

    name: str = "ray"
    address: str | None = subbench.option(None, "The cluster: HOST:PORT, ray://HOST:PORT or auto.", public=True)
    gpus: float | None = subbench.option(None, "For each cell.", shown="1 if the cluster has any", ge=0)
    cpus: int | None = subbench.option(None, "For each cell.", shown="OMP_NUM_THREADS, or up to 4", ge=1)
    workers: int | None = subbench.option(None, "The most cells at once.", shown="all that fit", ge=1)
    lazy: ClassVar = True

    def map(
        self, tasks: Iterable[Task], data: Mapping[str, Sequence[Example]], watch: Callable[[Progress], None]
    ) -> Iterator[Result | Failure]:
        from subbench_ray.pool import Pool
        from subbench_ray.session import connected

        with connected(self.address):
            yield from Pool(self, data, watch).map(iter(tasks))


@subbench.hookimpl
def subbench_executors() -> list[Ray]:
    return [Ray()]
