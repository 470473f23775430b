"""Lists and checks what a worker must have installed, to give the predictions that a cell's key promises."""

import platform
from collections.abc import Mapping
from contextlib import suppress
from importlib import import_module

from subbench.core.errors import SubbenchError, cause_of
from subbench.core.version import __version__
from subbench.registry.identity.component import find_user_packages
from subbench.registry.identity.source_hash import hash_package
from subbench.registry.module_files import package_files
from subbench.registry.plugin_errors import PLUGINS, defining_packages
from subbench.registry.plugin_files.load import LOADED_FILES

Requirement = Mapping[str, str]
"""Any of: a distribution's "version"; a "module" that must import, or a "helper" that may be missing, with a hash of
its "source"."""
Requirements = Mapping[str, Requirement]
"""JSON, by the name of a distribution or a module."""


def list_requirements(model: object, versions: Mapping[str, str]) -> Requirements:
    """List what a worker needs for the model. `versions` are those of the installed plugins."""
    requirements = {"subbench": {"version": __version__}}
    for package in dict.fromkeys(defining_packages(model)):
        if package in LOADED_FILES:
            # The rest of a plugin file's code travels with the model.
            for helper in sorted(LOADED_FILES[package].late_helpers):
                with suppress(ImportError):  # A worker that really needs it will say so.
                    requirements[helper] = {"module": helper, "source": _import_and_hash(helper)}
        elif PLUGINS.get(package) in versions:
            plugin = PLUGINS[package]
            requirements[plugin] = {"version": versions[plugin], "module": package, "source": _import_and_hash(package)}
    # A worker imports the user's other modules from the disk, where they may have been edited since they were hashed.
    for helper in sorted(find_user_packages(model) - {"__main__", *LOADED_FILES, *PLUGINS}):
        if package_files(helper):
            requirements.setdefault(helper, {"helper": helper, "source": hash_package(helper)})
    return requirements


def _import_and_hash(module: str) -> str:
    """Import the module now, so that an edit while the study runs doesn't reach this process, and hash its source."""
    import_module(module)
    return hash_package(module)


def check_needs(needs: Requirements) -> None:
    """Raise `SubbenchError` unless this process has the subbench, plugins and source that a task's `needs` name."""
    for name, requirement in needs.items():
        if "version" in requirement:
            _check_version(name, requirement)
        if "helper" in requirement:
            _check_helper(name, requirement)
        if "module" in requirement:
            _check_module(name, requirement)


def _check_version(name: str, requirement: Requirement) -> None:
    from importlib import metadata

    try:
        version = __version__ if name == "subbench" else metadata.version(name)
    except metadata.PackageNotFoundError:
        raise _install_error(f"lacks the plugin '{name}'", name, requirement) from None
    if version != requirement["version"]:
        raise _install_error(f"has version {version} of '{name}'", name, requirement)


def _check_helper(name: str, requirement: Requirement) -> None:
    if not package_files(name):  # A worker that lacks it may have been sent its code.
        return
    with suppress(Exception):  # A task that really needs it will fail, and say why.
        import_module(name)
    if hash_package(name) != requirement["source"]:
        raise SubbenchError(
            f"A worker on {platform.node()} has other source code for the module '{name}' than the study began "
            "with. If you edited it, run the study again. If not, copy it there."
        )


def _check_module(name: str, requirement: Requirement) -> None:
    try:
        source_hash = _import_and_hash(requirement["module"])
    except Exception as error:
        raise _install_error(f"can't import the plugin '{name}' ({cause_of(error)})", name, requirement) from error
    if source_hash != requirement["source"]:
        raise _install_error(f"has other source code for the plugin '{name}'", name, requirement)


def _install_error(fault: str, name: str, requirement: Requirement) -> SubbenchError:
    release = f"{name} {requirement.get('version', '')}".strip()
    return SubbenchError(
        f"A worker on {platform.node()} {fault}. Install {release} there, as it is where the study began."
    )
