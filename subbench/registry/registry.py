"""Finds plugins, and turns specs into the components that they provide."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from importlib import import_module
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from typing import Any, NamedTuple

import pluggy

from subbench import hookspecs
from subbench.core.contracts import Axis, Dataset, Executor, Metric, Model
from subbench.core.errors import SubbenchError, did_you_mean
from subbench.core.options import configure
from subbench.core.specs import Prefix, parse_spec
from subbench.core.version import __version__
from subbench.registry.identity.component import forget_identities
from subbench.registry.module_files import package_of
from subbench.registry.plugin_errors import PLUGINS, describe_exception, plugin_errors
from subbench.registry.plugin_files.load import LOADED, forget_files, load_file


class ComponentKind(NamedTuple):
    hook: str
    protocol: type


KINDS = {
    "axis": ComponentKind("subbench_axes", Axis),
    "model": ComponentKind("subbench_models", Model),
    "metric": ComponentKind("subbench_metrics", Metric),
    "dataset": ComponentKind("subbench_datasets", Dataset),
    "executor": ComponentKind("subbench_executors", Executor),
}

_PACKAGES = {
    (kind, name): f"subbench-{package}"
    for package, kind, names in (
        ("shortcuts", "axis", "question_overlap answer_distance answer_type"),
        ("shortcuts", "metric", "contains"),
        ("debias", "model", "debias"),
        ("generative", "model", "seq2seq fewshot openai"),
        ("ray", "executor", "ray"),
        ("slurm", "executor", "slurm"),
    )
    for name in names.split()
}
"""What our own plugins offer, for the error when one is not installed."""


@dataclass(frozen=True)
class Registration:
    """A component or a prefix, and the plugin that provides it."""

    kind: str
    component: Any
    plugin: str

    @property
    def name(self) -> str:
        """As users type it: a prefix ends in a colon."""
        return f"{self.component.name}:" if isinstance(self.component, Prefix) else str(self.component.name)


class Registry:
    """Everything that is installed, and the plugin `files`.

    An installed plugin that fails is in `problems`, by name, and provides nothing. A file that fails is an error.
    """

    def __init__(self, files: Iterable[Path] = ()) -> None:
        forget_identities()  # Each command makes one registry.
        self.offers: list[Registration] = []
        self.problems: dict[str, str] = {}
        self.versions = {"subbench": __version__}
        self._add("subbench", import_module("subbench.builtin"))
        for entry in sorted(entry_points(group="subbench"), key=lambda entry: entry.name):
            plugin = entry.dist.name if entry.dist else entry.name
            try:
                _check_version(entry)
                self._add(plugin, entry.load())
            except (Exception, SystemExit) as error:
                self.problems[plugin] = (
                    f"The plugin '{plugin}' failed to load and is left out: {describe_exception(error)}"
                )
            else:
                self.versions[plugin] = entry.dist.version if entry.dist else ""
                PLUGINS[package_of(entry.module)] = plugin
        if files := list(files):
            forget_files()
        for file in {file.expanduser().resolve(): file for file in files}.values():
            with plugin_errors(f"The plugin '{file}'"):
                module = load_file(file)
                PLUGINS.update({name: str(file) for name, loaded in LOADED.items() if loaded.module is module})
                if not self._add(str(file), module):
                    raise SubbenchError(f"The plugin '{file}' offers nothing. Mark its hooks with @subbench.hookimpl.")

    def _add(self, plugin: str, module: object) -> list[Registration]:
        # A manager for each plugin tells us who offers what, and keeps one plugin's fault from the others.
        manager = pluggy.PluginManager("subbench")
        manager.add_hookspecs(hookspecs)
        manager.register(module, plugin)
        manager.check_pending()
        offers = [
            Registration(kind, component if isinstance(component, Prefix) else _checked(kind, component), plugin)
            for kind, (hook, _) in KINDS.items()
            for components in getattr(manager.hook, hook)()
            for component in components
        ]
        self.offers += offers
        return offers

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
        if not (exact or prefixed) and (package := _PACKAGES.get((kind, prefix))) and (colon or kind != "model"):
            advice = self.problems.get(package) or f"Install it from the folder plugins/{package} of subbench's source."
            raise SubbenchError(f"The {kind} '{name}' comes with the package {package}. {advice}")
        defaults = [offer for offer in offers if isinstance(offer.component, Prefix) and offer.component.default]
        claims = exact or prefixed or defaults
        if not claims:
            raise self._unknown(kind, name)
        if len(claims) > 1:
            plugins = " and ".join(f"'{offer.plugin}'" for offer in claims)
            raise SubbenchError(f"The {kind} '{name}' is claimed by the plugins {plugins}. Keep only one.")
        component = claims[0].component
        if not isinstance(component, Prefix):
            return component
        if prefixed and not rest:
            raise SubbenchError(f"The {kind} '{name}' needs a name after the colon.")
        with plugin_errors(f"The plugin '{claims[0].plugin}'"):
            built = component.build(rest if prefixed else name)
        if built is None:
            raise self._unknown(kind, name)
        return built


def _check_version(entry: EntryPoint) -> None:
    """pip only warns when an upgrade of subbench leaves a plugin behind."""
    for text in (entry.dist and entry.dist.requires) or ():
        if re.match(r"subbench(?![\w.-])", text, re.IGNORECASE):
            from packaging.requirements import Requirement

            needed = Requirement(text)
            applies = needed.marker is None or needed.marker.evaluate({"extra": ""})
            if applies and not needed.specifier.contains(__version__, prereleases=True):
                raise SubbenchError(f"it needs subbench{needed.specifier}, and this is {__version__}. Upgrade one.")


def _checked(kind: str, component: Any) -> Any:
    protocol = KINDS[kind].protocol
    if isinstance(component, type):
        raise SubbenchError(f"The {kind} {component.__name__} is a class. Give an instance of it.")
    if isinstance(component, list | tuple):
        raise SubbenchError(f"Give one {kind} here, not a list. In a suite, write a [[study]] table for each.")
    if not isinstance(component, protocol):
        missing = [name for name in dir(protocol) if not name.startswith("_") and not hasattr(component, name)]
        raise SubbenchError(f"This {type(component).__name__} is no {kind}: it lacks {', '.join(missing)}.")
    return component
