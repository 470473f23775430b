"""What a worker on another machine must have installed, to give the predictions that a cell's key promises."""

import socket
from collections.abc import Mapping
from contextlib import suppress
from importlib import import_module, metadata

from subbench.core.errors import SubbenchError, cause_of
from subbench.core.version import __version__
from subbench.registry.identity.component import user_packages_of
from subbench.registry.identity.source_hash import hash_package
from subbench.registry.module_files import package_files, package_of
from subbench.registry.plugin_errors import PLUGINS, code_of
from subbench.registry.plugin_files.load import LOADED

Requirements = Mapping[str, Mapping[str, str]]
"""JSON: for each distribution its version, and for a plugin also its module and a hash of its source."""


def requirements_of(model: object, versions: Mapping[str, str]) -> Requirements:
    """A plugin file's code travels with the model, but for the helpers that only its functions import."""
    packages = {package_of(code.__module__) for code in code_of(model)}
    needs = {"subbench": {"version": __version__}}
    for name in (packages & PLUGINS.keys()) - LOADED.keys():
        if PLUGINS[name] in versions:
            needs[PLUGINS[name]] = {"version": versions[PLUGINS[name]], **_source(name)}
    for name in (name for package in packages & LOADED.keys() for name in LOADED[package].late):
        with suppress(ImportError):  # A worker that really needs it will say so.
            needs[name] = _source(name)
    # A worker imports the user's other modules from the disk, where they may have been edited since they were hashed.
    for name in sorted(user_packages_of(model) - {"__main__", *LOADED, *PLUGINS}):
        if package_files(name):
            needs.setdefault(name, {"helper": name, "source": hash_package(name)})
    return needs


def _source(module: str) -> dict[str, str]:
    """It is imported now, so that an edit while the study runs doesn't reach this process."""
    import_module(module)
    return {"module": module, "source": hash_package(module)}


def check_needs(needs: Requirements) -> None:
    """Call it on a worker, with a task's `needs`, before that task is unpickled there."""
    worker = f"A worker on {socket.gethostname()}"
    for name, need in needs.items():
        wanted = f"Install {' '.join([name, need.get('version', '')]).strip()} there, as it is where the study began."
        if "version" in need:
            try:
                version = __version__ if name == "subbench" else metadata.version(name)
            except metadata.PackageNotFoundError:
                raise SubbenchError(f"{worker} lacks the plugin '{name}'. {wanted}") from None
            if version != need["version"]:
                raise SubbenchError(f"{worker} has version {version} of '{name}'. {wanted}")
        if "helper" in need and package_files(name):  # A worker that lacks it may have been sent its code.
            with suppress(Exception):  # A task that really needs it will fail, and say why.
                import_module(name)
            if hash_package(name) != need["source"]:
                raise SubbenchError(
                    f"{worker} has other source code for the module '{name}' than the study began with. "
                    "If you edited it, run the study again. If not, copy it there."
                )
        if "module" in need:
            try:
                source = _source(need["module"])["source"]
            except Exception as error:
                raise SubbenchError(
                    f"{worker} can't import the plugin '{name}' ({cause_of(error)}). {wanted}"
                ) from error
            if source != need["source"]:
                raise SubbenchError(f"{worker} has other source code for the plugin '{name}'. {wanted}")
