"""Declares the members that a component may have besides those of its contract, each with its default.

A component defines those that it needs. Inheriting from these classes changes nothing in what it does, but lets an
editor and a type checker see the members. Put such a class last among the bases, or its defaults hide the others'.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from types import FunctionType, MethodType
from typing import Any, TypeVar, cast

from subbench.core.contracts import Model, Setup, Split
from subbench.core.errors import SubbenchError
from subbench.core.example import Example

Defaults = TypeVar("Defaults")


class ComponentDefaults:
    """The optional member of every kind of component."""

    summary: str | None = None
    """The line that `subbench list` shows. Without it, that is the docstring's first line."""


class DatasetDefaults(ComponentDefaults):
    """The optional members of a `Dataset`."""

    note: str = ""
    """A sentence that is printed with every result."""
    splits: Sequence[Split] = ("train", "test")
    """The splits that it has. If it has no "test", one is held out."""


class AxisDefaults(ComponentDefaults):
    """The optional members of an `Axis`."""

    learns_rules: bool = True
    """Set it to False if `fit` gives the same rules for any examples."""
    unordered: bool = False
    """Set it to True if the order of the examples doesn't matter to `fit`, which saves sorting them."""
    subdomains: Sequence[str] = ()
    """The subdomains' names, so that a dry run can count the cells of a slow axis without fitting it."""
    searchable: bool = True
    """Set it to False if its subdomains mean nothing, so that `discover` searches it only where `--axis` names it."""
    phrase: str = ""
    """How `discover` words a slice after "questions", as in "on passages of {} words". It fills in "over 110"."""

    def fingerprint(self) -> str | None:
        """Define this if the axis is slow to fit, and return text that changes with what `fit` reads.

        A dry run then reports the axis as pending, and its partition is read from the store until its fingerprint,
        source or state changes.
        """
        return None

    def ready(self, examples: Sequence[Example]) -> bool:
        """Say whether a slow axis has nothing slow left to do for these examples, so that a dry run may fit it."""
        return False


class FittedAxisDefaults:
    """The optional member of a `FittedAxis`."""

    notes: Sequence[str] = ()
    """Sentences that are read after `assign`, and printed with every result."""


class MetricDefaults(ComponentDefaults):
    """The optional members of a `Metric`."""

    version: object = None
    """If it has a version, stored scores are reused until the version, the source or the state changes."""


class ModelDefaults(ComponentDefaults):
    """The optional members of a `Model`."""

    fine_tuned: bool | None = None
    """Whether it has already been trained for question answering. `eval` refuses a model that says False."""
    epochs: float | None = None
    """How often it goes through its sample, for estimates of the time left."""
    data_parallel: bool = False
    """Set it to True if it trains with the shared trainer, so that a launcher's processes can share a cell."""
    local_folder: Path | None = None
    """A folder that it reads. An executor with no shared disk carries that along, and calls `moved`."""

    def prepare(self, setup: Setup) -> Model:
        """Return the model with the study's recipe and a pinned version. Keep it quick."""
        return cast(Model, self)

    def check(self, examples: Sequence[Example], dry_run: bool) -> None:
        """Raise `SubbenchError` for what would fail later, and fetch what workers need.

        It is called before any training, if the model has cells left to train.
        """

    def moved(self, folder: Path) -> Model:
        """Return the same model, but reading `folder`, which is a copy of its `local_folder`."""
        raise SubbenchError("The model has a local_folder, so it needs the method moved(folder) too.")

    def fields_without_folder(self) -> Mapping[str, Any]:
        """Return stand-ins, by name, for the fields of a dataclass that hold the path of its `local_folder`.

        Its cells' keys have these in place of the fields, so that moving the folder trains nothing again. Define it
        only if `fingerprint` covers the folder's files.
        """
        return {}


class RunnerDefaults:
    """The optional member of a `Runner`."""

    def save(self, folder: Path) -> None:
        """Write the model of the last `run` into `folder`. `--keep-models` needs this."""
        raise SubbenchError("It can't be saved. Leave out --keep-models.")


class ExecutorDefaults(ComponentDefaults):
    """The optional members of an `Executor`."""

    workers: int | None = 1
    """How many workers the user asks for. Declare it as an option, and `--workers` sets it."""
    at_once: int | None = 1
    """How many cells it trains at once, or None if that varies. If it is not defined, `workers` stands for it."""
    lazy: bool = False
    """Set it to True if `map` draws a task only when a worker is free. `tasks` is then an iterator, and several runs
    on one store share the work. Else one run takes all that is left, and the others wait for it."""


class _WithDefaults:
    def __init__(self, component: object, defaults: type) -> None:
        self._component = component
        self._defaults = defaults

    def __getattr__(self, name: str) -> Any:
        default = getattr(self._defaults, name)
        if isinstance(default, FunctionType):
            default = MethodType(default, self._component)
        return getattr(self._component, name, default)


def with_defaults(component: object, defaults: type[Defaults]) -> Defaults:
    """Return a view of the component's optional members, in which each one that it lacks has its default."""
    return cast(Defaults, _WithDefaults(component, defaults))


def defines(component: object, name: str) -> bool:
    """Say whether the component has an optional member of its own, and does not just inherit the default."""
    if name in getattr(component, "__dict__", ()):
        return True
    for owner in type(component).__mro__:
        if name in vars(owner):
            return owner.__module__ != __name__
    return hasattr(component, name)
