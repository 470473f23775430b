"""Where a module's source is, what it imports, and whether it is a library's."""

import sys
import sysconfig
from collections.abc import Iterable, Iterator
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from types import CodeType
from typing import NamedTuple

_ALWAYS_LIBRARIES = {"subbench", "torch", "transformers", "tokenizers", "accelerate", "datasets"}
"""Even where they are installed from a checkout: they are large, and can't be imported afresh."""


class Import(NamedTuple):
    """An import statement. A relative `module` starts with dots, and `names` are those after `from ... import`."""

    module: str
    names: tuple[str, ...]


def package_of(module: str) -> str:
    return module.partition(".")[0]


def modules_of(package: str) -> list[str]:
    """Those that have been imported."""
    return [name for name in sys.modules if package_of(name) == package]


def locate(package: str) -> tuple[str | None, list[str]] | None:
    """The file and the folders of a top-level module, without importing it. None if there is no such module."""
    if package in sys.modules:
        namespace = getattr(sys.modules[package], "__dict__", {})
        return namespace.get("__file__"), list(namespace.get("__path__", ()))
    spec = find_spec(package) if package.isidentifier() else None
    if spec is None:
        return None
    return spec.origin if spec.has_location else None, list(spec.submodule_search_locations or ())


def is_library(package: str) -> bool:
    """Whether a top-level module is Python's, subbench's or that of an installed package."""
    if package in _ALWAYS_LIBRARIES:
        return True
    location = locate(package)
    if location is None or package == "__main__":
        return False
    file, folders = location
    places = [Path(place) for place in ([file] if file else folders)]
    if not places:
        return package in sys.stdlib_module_names
    return all(map(_is_installed, places))


def _is_installed(path: Path) -> bool:
    if {"site-packages", "dist-packages"} & set(path.parts):
        return True
    return any(path.is_relative_to(folder) for folder in _python_folders())


@lru_cache(maxsize=1)
def _python_folders() -> tuple[Path, Path]:
    return Path(sysconfig.get_path("stdlib")), Path(sys.base_prefix, "DLLs")


def source_files(origin: str | None, folders: Iterable[str] | None) -> list[Path]:
    """All in a package's `folders`, or else the one file of a module or script."""
    files = [file for folder in folders or () for file in sorted(Path(folder).rglob("*.py")) if file.is_file()]
    return files or ([Path(origin)] if origin and Path(origin).is_file() else [])


def package_files(package: str) -> list[Path]:
    """The source files of a top-level module, whether or not it has been imported."""
    location = locate(package)
    return source_files(*location) if location else []


def nested_code(code: CodeType) -> Iterator[CodeType]:
    """`code`, and that of every function and class that it defines."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from nested_code(constant)


def imports_in(code: CodeType) -> Iterator[Import]:
    """Its import statements, at any depth."""
    from modulefinder import ModuleFinder

    for block in nested_code(code):
        for kind, details in ModuleFinder().scan_opcodes(block):
            if kind == "absolute_import":
                names, module = details
                yield Import(module, tuple(names or ()))
            elif kind == "relative_import":
                level, names, module = details
                yield Import("." * level + module, tuple(names or ()))


@lru_cache(maxsize=1024)
def packages_imported_by(source: bytes) -> frozenset[str]:
    """The top-level modules that a source file imports. A file that is no valid Python imports nothing."""
    try:
        code = compile(source, "<source>", "exec", dont_inherit=True)
    except (SyntaxError, ValueError):
        return frozenset()
    return frozenset(package_of(module) for module, _ in imports_in(code) if not module.startswith("."))
