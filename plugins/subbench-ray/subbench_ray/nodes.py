"""Works out how many cells the cluster's nodes have room for, and checks what they have installed."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import ray
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from subbench import SubbenchError

_MOST_CPUS_BY_DEFAULT = 4


@dataclass(frozen=True)
class Share:
    """The part of a node that one cell gets."""

    cpus: int
    gpus: float

    def count_on(self, node: Mapping[str, Any]) -> int:
        """Return how many such shares the node has."""
        resources = node["Resources"]
        count = resources.get("CPU", 0) / self.cpus
        if self.gpus:
            count = min(count, resources.get("GPU", 0) / self.gpus)
        return int(count)

    def count_on_cluster(self) -> int:
        return sum(map(self.count_on, _list_live_nodes()))


def choose_share(cpus: int | None, gpus: float | None, workers: int | None) -> Share:
    """Return the share that the user asked for, with defaults that suit the cluster."""
    if gpus is None:
        gpus = min(1, ray.cluster_resources().get("GPU", 0))
    if cpus is None:
        cpus = int(os.environ.get("OMP_NUM_THREADS") or _choose_cpus(gpus, workers))
    return Share(cpus, gpus)


def _choose_cpus(gpus: float, workers: int | None) -> int:
    """Choose up to 4, and few enough for every node, every GPU and every worker that was asked for to have a share."""
    nodes = [node["Resources"] for node in _list_live_nodes() if node["Resources"].get("CPU")]
    limits: list[float] = [_MOST_CPUS_BY_DEFAULT]
    if nodes:
        limits.append(sum(resources["CPU"] for resources in nodes) / (workers or 1))
    for resources in nodes:
        part_of_node = gpus / resources["GPU"] if gpus and resources.get("GPU") else 1
        limits.append(resources["CPU"] * part_of_node)
    return max(1, int(min(limits)))


def check_nodes(needs: Any, share: Share) -> None:
    """Raise `SubbenchError` if any node that has room for a cell lacks what a task needs."""

    # It is defined here, so that it travels as code to a node that lacks our packages.
    def find_fault(needs: Any, this_package: str) -> str:
        import importlib
        import socket

        for package in "subbench", this_package:
            try:
                importlib.import_module(package)
            except ImportError as error:
                name = package.replace("_", "-")
                return f"A worker on {socket.gethostname()} lacks {name} ({error}). Install it there."
        try:
            importlib.import_module("subbench").check_needs(needs)
        except Exception as error:
            return str(error)
        return ""

    remote_check: Any = ray.remote(find_fault)
    calls = []
    for node in filter(share.count_on, _list_live_nodes()):
        on_this_node = NodeAffinitySchedulingStrategy(node["NodeID"], soft=True)
        calls.append(remote_check.options(num_cpus=0, scheduling_strategy=on_this_node).remote(needs, __package__))
    faults = [fault for fault in ray.get(calls) if fault]
    if faults:
        raise SubbenchError(faults[0])


def _list_live_nodes() -> list[dict[str, Any]]:
    return [node for node in ray.nodes() if node["Alive"]]
