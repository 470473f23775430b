"""Adds `--executor ray`, which trains cells on a Ray cluster or on a Ray of this machine's."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import subbench
from subbench import Example, Failure, Progress, Result, Task


@dataclass(frozen=True)
class Ray(subbench.ExecutorDefaults):
    """A Ray cluster, or with no address a Ray on this machine."""

    name: str = "ray"
    address: str | None = subbench.option(None, "The cluster: HOST:PORT, ray://HOST:PORT or auto.", public=True)
    gpus: float | None = subbench.option(None, "For each cell.", shown="1 if the cluster has any", ge=0)
    cpus: int | None = subbench.option(None, "For each cell.", shown="OMP_NUM_THREADS, or up to 4", ge=1)
    workers: int | None = subbench.option(None, "The most cells at once.", shown="all that fit", ge=1)
    lazy = True

    def map(
        self, tasks: Iterable[Task], data: Mapping[str, Sequence[Example]], watch: Callable[[Progress], None]
    ) -> Iterator[Result | Failure]:
        from subbench_ray.nodes import choose_share
        from subbench_ray.pool import ActorPool
        from subbench_ray.session import connect

        with connect(self.address):
            share = choose_share(self.cpus, self.gpus, self.workers)
            yield from ActorPool(share, self.workers, data, watch).map(iter(tasks))


@subbench.hookimpl
def subbench_executors() -> list[Ray]:
    return [Ray()]
