"""Finds a module's source files, and tells libraries from the user's own modules."""

import sys
import sysconfig
from collections.abc import Sequence
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

_ALWAYS_LIBRARIES = {"subbench", "torch", "transformers", "tokenizers", "accelerate", "datasets"}
"""These are libraries even where they are installed from a checkout: they are large, and can't be imported afresh."""


class Location(NamedTuple):
    """Where a top-level module is. Only a package has `folders`, and a namespace package has no `file`."""

    file: str | None
    folders: Sequence[str]

    def source_files(self) -> list[Path]:
        """Return all the Python files of a package, or the one file of a module or a script."""
        files: list[Path] = []
        for folder in self.folders:
            files += [path for path in sorted(Path(folder).rglob("*.py")) if path.is_file()]
        if not files and self.file and Path(self.file).is_file():
            return [Path(self.file)]
        return files


def package_of(module: str) -> str:
    """Return the top-level part of a module's dotted name."""
    return module.partition(".")[0]


def locate(package: str) -> Location | None:
    """Find a top-level module without importing it. Return None if there is no such module."""
    if package in sys.modules:
        namespace = getattr(sys.modules[package], "__dict__", {})
        return Location(namespace.get("__file__"), list(namespace.get("__path__", ())))
    spec = find_spec(package) if package.isidentifier() else None
    if spec is None:
        return None
    return Location(spec.origin if spec.has_location else None, list(spec.submodule_search_locations or ()))


def package_files(package: str) -> list[Path]:
    """Return the source files of a top-level module, whether or not it has been imported."""
    location = locate(package)
    return location.source_files() if location else []


def is_library(package: str) -> bool:
    """Say whether a top-level module is Python's, subbench's or that of an installed package."""
    if package in _ALWAYS_LIBRARIES:
        return True
    location = locate(package)
    if location is None or package == "__main__":
        return False
    if location.file:
        return _is_installed(Path(location.file))
    if location.folders:
        return all(_is_installed(Path(folder)) for folder in location.folders)
    return package in sys.stdlib_module_names


def _is_installed(path: Path) -> bool:
    if {"site-packages", "dist-packages"} & set(path.parts):
        return True
    return any(path.is_relative_to(folder) for folder in _standard_library_folders())


@cache
def _standard_library_folders() -> list[Path]:
    return [Path(sysconfig.get_path("stdlib")), Path(sys.base_prefix, "DLLs")]
