"""Finds plugins, and turns specs into the components that they provide."""

from collections.abc import Mapping
from dataclasses import dataclass
from importlib.metadata import EntryPoint, entry_points
from typing import Any

import pluggy

from subbench import __version__, hookspecs
from subbench.core.contracts import Axis, Dataset, Executor, Metric, Model
from subbench.core.errors import SubbenchError, blame, cause, did_you_mean
from subbench.core.options import configure
from subbench.core.specs import Prefix, parse_spec

KINDS: Mapping[str, tuple[str, type]] = {
    "axis": ("subbench_axes", Axis),
    "model": ("subbench_models", Model),
    "metric": ("subbench_metrics", Metric),
    "dataset": ("subbench_datasets", Dataset),
    "executor": ("subbench_executors", Executor),
}


@dataclass(frozen=True)
class Offer:
    """A component or a prefix, and the plugin that provides it."""

    kind: str
    component: Any
    plugin: str

    @property
    def name(self) -> str:
        """As users type it: a prefix ends in a colon."""
        return f"{self.component.name}:" if isinstance(self.component, Prefix) else str(self.component.name)


class Registry:
    """Everything that is installed. A plugin that fails is listed in `problems` and provides nothing."""

    def __init__(self) -> None:
        self.offers: list[Offer] = []
        self.problems: list[str] = []
        self.versions = {"subbench": __version__}
        self._add("subbench", EntryPoint("subbench", "subbench.builtin", "subbench"))
        for entry in sorted(entry_points(group="subbench"), key=lambda entry: entry.name):
            plugin = entry.dist.name if entry.dist else entry.name
            try:
                self._add(plugin, entry)
            except (Exception, SystemExit) as error:
                self.problems.append(f"The plugin '{plugin}' failed to load and is left out: {cause(error)}")
            else:
                self.versions[plugin] = entry.dist.version if entry.dist else ""

    def _add(self, plugin: str, entry: EntryPoint) -> None:
        # A manager for each plugin tells us who offers what, and keeps one plugin's fault from the others.
        manager = pluggy.PluginManager("subbench")
        manager.add_hookspecs(hookspecs)
        manager.register(entry.load(), plugin)
        manager.check_pending()
        offers = [
            Offer(kind, component if isinstance(component, Prefix) else _checked(kind, component), plugin)
            for kind, (hook, _) in KINDS.items()
            for components in getattr(manager.hook, hook)()
            for component in components
        ]
        self.offers += offers

    def resolve(self, kind: str, wanted: object) -> Any:
        """The component that a spec names, with its options set. An object stands for itself."""
        name, options = parse_spec(wanted) if isinstance(wanted, str) else (wanted, {})
        return self.build(kind, name, options)

    def build(self, kind: str, name: object, options: Mapping[str, str]) -> Any:
        """`resolve`, for a spec that has been parsed."""
        component = _checked(kind, self._find(kind, name) if isinstance(name, str) else name)
        return configure(component, options, f"The {kind} '{component.name}'")

    def _unknown(self, kind: str, name: str) -> SubbenchError:
        nearest = did_you_mean(name, (offer.name for offer in self.offers if offer.kind == kind))
        return SubbenchError(f"There is no {kind} '{name}'.{nearest} `subbench list` shows what is installed.")

    def _find(self, kind: str, name: str) -> Any:
        offers = [offer for offer in self.offers if offer.kind == kind]
        prefix, colon, rest = name.partition(":")
        exact = [offer for offer in offers if offer.name == name]
        prefixed = [offer for offer in offers if colon and offer.name == prefix + colon]
        defaults = [offer for offer in offers if isinstance(offer.component, Prefix) and offer.component.default]
        claims = exact or prefixed or defaults
        if not claims:
            raise self._unknown(kind, name)
        if len(claims) > 1:
            plugins = " and ".join(f"'{offer.plugin}'" for offer in claims)
            raise SubbenchError(f"The {kind} '{name}' is claimed by the plugins {plugins}. Uninstall all but one.")
        component = claims[0].component
        if not isinstance(component, Prefix):
            return component
        if prefixed and not rest:
            raise SubbenchError(f"The {kind} '{name}' needs a name after the colon.")
        with blame(f"The plugin '{claims[0].plugin}'"):
            built = component.build(rest if prefixed else name)
        if built is None:
            raise self._unknown(kind, name)
        return built


def _checked(kind: str, component: Any) -> Any:
    protocol = KINDS[kind][1]
    if isinstance(component, type):
        raise SubbenchError(f"The {kind} {component.__name__} is a class. Give an instance of it.")
    if isinstance(component, list | tuple):
        raise SubbenchError(f"Give one {kind} here, not a list. In a suite, write a [[study]] table for each.")
    if not isinstance(component, protocol):
        missing = [name for name in dir(protocol) if not name.startswith("_") and not hasattr(component, name)]
        raise SubbenchError(f"This {type(component).__name__} is no {kind}: it lacks {', '.join(missing)}.")
    return component
