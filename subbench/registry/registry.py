"""Finds plugins, and turns specs into the components that they provide."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from importlib import import_module
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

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
from subbench.registry.plugin_files.load import LOADED_FILES, forget_files, load_file

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint


class ComponentKind(NamedTuple):
    """The hook that returns components of one kind, and the contract that they must keep."""

    hook: str
    protocol: type


KINDS = {
    "axis": ComponentKind("subbench_axes", Axis),
    "model": ComponentKind("subbench_models", Model),
    "metric": ComponentKind("subbench_metrics", Metric),
    "dataset": ComponentKind("subbench_datasets", Dataset),
    "executor": ComponentKind("subbench_executors", Executor),
}

_OUR_PLUGINS = {
    ("axis", "question_overlap"): "subbench-shortcuts",
    ("axis", "answer_distance"): "subbench-shortcuts",
    ("axis", "answer_type"): "subbench-shortcuts",
    ("metric", "contains"): "subbench-shortcuts",
    ("model", "debias"): "subbench-debias",
    ("model", "seq2seq"): "subbench-generative",
    ("model", "fewshot"): "subbench-generative",
    ("model", "openai"): "subbench-generative",
    ("executor", "ray"): "subbench-ray",
    ("executor", "slurm"): "subbench-slurm",
}
"""The package that has each of these components, for the error when it is not installed."""


@dataclass(frozen=True)
class Registration:
    """A component or a prefix, and the plugin that provides it."""

    kind: str
    component: Any
    plugin: str

    @property
    def name(self) -> str:
        """The name as users type it. A prefix ends in a colon."""
        return f"{self.component.name}:" if self.is_prefix else str(self.component.name)

    @property
    def is_prefix(self) -> bool:
        return isinstance(self.component, Prefix)


class Registry:
    """The components of every installed plugin, and of the plugin `files`.

    An installed plugin that fails is in `problems`, by name, and provides nothing. A file that fails is an error.
    """

    def __init__(self, files: Iterable[Path] = ()) -> None:
        from importlib.metadata import entry_points  # It is slow to import, and `--help` does without it.

        forget_identities()  # Each command makes one registry.
        self.registrations: list[Registration] = []
        self.problems: dict[str, str] = {}
        self.versions = {"subbench": __version__}
        self._register("subbench", import_module("subbench.builtin"))
        for entry_point in sorted(entry_points(group="subbench"), key=lambda entry_point: entry_point.name):
            self._load_installed(entry_point)
        distinct_files = {file.expanduser().resolve(): file for file in files}
        if distinct_files:
            forget_files()
        for file in distinct_files.values():
            self._load_file(file)

    def resolve(self, kind: str, spec: object) -> Any:
        """Return the component that a spec names, with its options set. An object stands for itself."""
        if isinstance(spec, str):
            return self.build(kind, *parse_spec(spec))
        return self.build(kind, spec, {})

    def build(self, kind: str, name: object, options: Mapping[str, str]) -> Any:
        """Do as `resolve` does, for a spec that has been parsed."""
        component: Any = self._find(kind, name) if isinstance(name, str) else name
        _check_contract(kind, component)
        return configure(component, options, f"The {kind} '{component.name}'")

    def _load_installed(self, entry_point: "EntryPoint") -> None:
        distribution = entry_point.dist
        plugin = distribution.name if distribution else entry_point.name
        try:
            if distribution:
                _check_subbench_version(distribution.requires or ())
            self._register(plugin, entry_point.load())
        except (Exception, SystemExit) as error:
            self.problems[plugin] = f"The plugin '{plugin}' failed to load and is left out: {describe_exception(error)}"
        else:
            self.versions[plugin] = distribution.version if distribution else ""
            PLUGINS[package_of(entry_point.module)] = plugin

    def _load_file(self, file: Path) -> None:
        with plugin_errors(f"The plugin '{file}'"):
            module = load_file(file)
            for name, plugin_file in LOADED_FILES.items():
                if plugin_file.module is module:
                    PLUGINS[name] = str(file)
            if not self._register(str(file), module):
                raise SubbenchError(f"The plugin '{file}' offers nothing. Mark its hooks with @subbench.hookimpl.")

    def _register(self, plugin: str, module: object) -> list[Registration]:
        """Call a plugin's hooks, and keep what they return unless any of it is faulty."""
        # A manager for each plugin tells us who offers what, and keeps one plugin's fault from the others.
        manager = pluggy.PluginManager("subbench")
        manager.add_hookspecs(hookspecs)
        manager.register(module, plugin)
        manager.check_pending()
        registrations = []
        for kind, declaration in KINDS.items():
            call_hook = getattr(manager.hook, declaration.hook)
            for component in chain.from_iterable(call_hook()):
                if not isinstance(component, Prefix):
                    _check_contract(kind, component)
                registrations.append(Registration(kind, component, plugin))
        self.registrations += registrations
        return registrations

    def _find(self, kind: str, name: str) -> Any:
        """Look for the name itself, then for its prefix, and last ask the kind's default prefix."""
        candidates = [registration for registration in self.registrations if registration.kind == kind]
        prefix, colon, rest = name.partition(":")
        claims = [candidate for candidate in candidates if candidate.name == name]
        if colon and not claims:
            claims = [candidate for candidate in candidates if candidate.name == f"{prefix}:"]
        if not claims:
            self._refuse_if_our_plugin_is_missing(kind, name)
            claims = [candidate for candidate in candidates if candidate.is_prefix and candidate.component.default]
            rest = name
        if len(claims) > 1:
            plugins = " and ".join(f"'{claim.plugin}'" for claim in claims)
            raise SubbenchError(f"The {kind} '{name}' is claimed by the plugins {plugins}. Keep only one.")
        component = _make_component(claims[0], name, rest) if claims else None
        if component is None:
            nearest = did_you_mean(name, (candidate.name for candidate in candidates))
            raise SubbenchError(f"There is no {kind} '{name}'.{nearest} `subbench list` shows what is installed.")
        return component

    def _refuse_if_our_plugin_is_missing(self, kind: str, name: str) -> None:
        prefix, colon, _ = name.partition(":")
        package = _OUR_PLUGINS.get((kind, prefix))
        may_be_a_checkpoint = kind == "model" and not colon
        if package and not may_be_a_checkpoint:
            advice = self.problems.get(package) or f"Install it from the folder plugins/{package} of subbench's source."
            raise SubbenchError(f"The {kind} '{name}' comes with the package {package}. {advice}")


def _make_component(registration: Registration, name: str, rest: str) -> Any:
    """Return the registered component. A prefix builds one from the `rest` of the name, or declines with None."""
    if not registration.is_prefix:
        return registration.component
    if not rest:
        raise SubbenchError(f"The {registration.kind} '{name}' needs a name after the colon.")
    with plugin_errors(f"The plugin '{registration.plugin}'"):
        return registration.component.build(rest)


def _check_subbench_version(requirements: Iterable[str]) -> None:
    """Refuse a plugin that is for another release. pip only warns when an upgrade of subbench leaves one behind."""
    for text in requirements:
        if not re.match(r"subbench(?![\w.-])", text, re.IGNORECASE):
            continue
        from packaging.requirements import Requirement

        requirement = Requirement(text)
        applies = requirement.marker is None or requirement.marker.evaluate({"extra": ""})
        if applies and not requirement.specifier.contains(__version__, prereleases=True):
            raise SubbenchError(f"it needs subbench{requirement.specifier}, and this is {__version__}. Upgrade one.")


def _check_contract(kind: str, component: object) -> None:
    protocol = KINDS[kind].protocol
    if isinstance(component, type):
        raise SubbenchError(f"The {kind} {component.__name__} is a class. Give an instance of it.")
    if isinstance(component, list | tuple):
        raise SubbenchError(f"Give one {kind} here, not a list. In a suite, write a [[study]] table for each.")
    if not isinstance(component, protocol):
        missing = [name for name in dir(protocol) if not name.startswith("_") and not hasattr(component, name)]
        raise SubbenchError(f"This {type(component).__name__} is no {kind}: it lacks {', '.join(missing)}.")
