"""Declares the hooks. A plugin is a module, named by a `subbench` entry point, that implements any of them.

Each hook returns components: objects with a `name` that follow a protocol of `subbench.core.contracts`.
A `Prefix` stands for a whole family, as in `PREFIX:anything`. Hooks run whenever subbench starts, so
import heavy libraries inside the components' methods.
"""

from collections.abc import Iterable

import pluggy

from subbench.core.contracts import Axis, Dataset, Executor, Metric, Model
from subbench.core.specs import Prefix

hookspec = pluggy.HookspecMarker("subbench")
hookimpl = pluggy.HookimplMarker("subbench")


@hookspec
def subbench_axes() -> Iterable[Axis | Prefix]:
    """Return ways to split examples into subdomains, for `--axis`."""


@hookspec
def subbench_models() -> Iterable[Model | Prefix]:
    """Return systems that learn from a sample and answer questions, for `--model`."""


@hookspec
def subbench_metrics() -> Iterable[Metric | Prefix]:
    """Return ways to score a prediction, for `--metric`."""


@hookspec
def subbench_datasets() -> Iterable[Dataset | Prefix]:
    """Return sources of examples, for `--dataset`."""


@hookspec
def subbench_executors() -> Iterable[Executor | Prefix]:
    """Return places to train cells, for `--executor`."""
