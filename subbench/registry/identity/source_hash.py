"""Hashes the source files of the user's modules, and names libraries by their versions."""

from codecs import BOM_UTF8
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from hashlib import sha256

from subbench.registry.module_files import package_files
from subbench.registry.syntax_trees import packages_imported_by


def hash_package(package: str) -> str:
    """Hash all the source files of a top-level module or a script, as they are on the disk now."""
    hasher = sha256()
    for file in package_files(package):
        text = file.read_bytes().removeprefix(BOM_UTF8).replace(b"\r\n", b"\n")
        hasher.update(sha256(text).digest())
    return hasher.hexdigest()


def follow_imports(packages: Iterable[str], is_user_package: Callable[[str], bool]) -> set[str]:
    """Return `packages`, and all those of the user's that their files import, directly or in turn."""
    reached = set(packages)
    unread = list(reached)
    while unread:
        for file in package_files(unread.pop()):
            imported = packages_imported_by(file.read_bytes()) - reached
            helpers = [name for name in imported if is_user_package(name) and package_files(name)]
            reached.update(helpers)
            unread += helpers
    return reached


@cache
def library_versions(package: str) -> list[str]:
    """Return the versions of the installed distributions that provide a top-level module."""
    from importlib import metadata

    return sorted({metadata.version(name) for name in _distributions_by_package().get(package, ())})


@cache
def _distributions_by_package() -> Mapping[str, list[str]]:
    from importlib import metadata

    return metadata.packages_distributions()
