"""Finds a plugin file's helpers: the modules and packages of the user's own that it imports."""

import sys
from importlib.machinery import BuiltinImporter, PathFinder
from pathlib import Path

from subbench.core.errors import SubbenchError
from subbench.registry.module_files import Location, is_library, package_files
from subbench.registry.syntax_trees import packages_imported_by


def find_helpers_beside(plugin: Path) -> set[str]:
    """Return the names of the modules beside `plugin` that it imports, directly or through another helper."""
    helpers: set[str] = set()
    unread = [plugin]
    while unread:
        imported = packages_imported_by(unread.pop().read_bytes())
        for name in sorted(imported - helpers - {"subbench"}):
            if files := _files_beside(plugin, name):
                helpers.add(name)
                unread += files
    return helpers


def is_helper(imported_module: str) -> bool:
    """Say whether a module is a top-level one of the user's, and is written in Python."""
    if "." in imported_module or not getattr(sys.modules[imported_module], "__file__", None):
        return False
    return not is_library(imported_module) and any(file.suffix == ".py" for file in package_files(imported_module))


def _files_beside(plugin: Path, name: str) -> list[Path]:
    """Return the source of the module `name`, if that lies beside `plugin` and is the one that Python would import."""
    beside = PathFinder.find_spec(name, [str(plugin.parent)])
    if beside is None:
        return []
    first_on_path = BuiltinImporter.find_spec(name) or PathFinder.find_spec(name)
    if first_on_path is None or first_on_path.origin == beside.origin:
        location = Location(beside.origin, list(beside.submodule_search_locations or ()))
        return [file for file in location.source_files() if file.suffix == ".py"]
    if beside.origin is None:  # A plain folder of the same name is no module.
        return []
    rival = first_on_path.origin if first_on_path.has_location else "Python's own"
    raise SubbenchError(f"{plugin} imports '{name}', but {rival} hides {beside.origin}. Rename that.")
