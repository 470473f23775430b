"""What a worker on another machine must have installed, to give the predictions that a cell's key promises."""

import socket
from collections.abc import Mapping
from importlib import import_module, metadata

from subbench import __version__
from subbench.core.blame import PLUGINS, code_of, package_of
from subbench.core.errors import SubbenchError, cause
from subbench.core.fingerprint import digest, package_digests
from subbench.core.plugin_files import LOADED

Needs = Mapping[str, Mapping[str, str]]
"""JSON: for each distribution its version, and for a plugin also its module and a hash of its source."""


def needs_of(model: object, versions: Mapping[str, str]) -> Needs:
    """A plugin file is not among them, since its code travels with the model."""
    modules = ({package_of(code.__module__) for code in code_of(model)} & PLUGINS.keys()) - LOADED.keys()
    return {"subbench": {"version": __version__}} | {
        PLUGINS[name]: {"version": versions[PLUGINS[name]], "module": name, "source": digest(package_digests(name))}
        for name in modules
        if PLUGINS[name] in versions
    }


def check_needs(needs: Needs) -> None:
    """Call it on a worker, with a task's `needs`, before that task is unpickled there."""
    worker = f"A worker on {socket.gethostname()}"
    for name, need in needs.items():
        wanted = f"Install {name} {need['version']} there, as it is where the study was started."
        try:
            version = __version__ if name == "subbench" else metadata.version(name)
        except metadata.PackageNotFoundError:
            raise SubbenchError(f"{worker} lacks the plugin '{name}'. {wanted}") from None
        if version != need["version"]:
            raise SubbenchError(f"{worker} has version {version} of '{name}'. {wanted}")
        if module := need.get("module"):
            try:
                import_module(module)
            except Exception as error:
                raise SubbenchError(f"{worker} can't import the plugin '{name}' ({cause(error)}). {wanted}") from error
            if digest(package_digests(module)) != need["source"]:
                raise SubbenchError(f"{worker} has other source code for the plugin '{name}' {version}. {wanted}")
