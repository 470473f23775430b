"""Finds a plugin file's helpers: the modules and packages of the user's own that it imports."""

from collections.abc import Iterable
from contextlib import suppress
from importlib.machinery import BuiltinImporter, PathFinder
from importlib.util import cache_from_source
from pathlib import Path

from subbench.core.errors import SubbenchError
from subbench.registry.module_files import packages_imported_by, source_files

_CLOCK_STEP = 2  # Seconds, on the coarsest file systems.


def helpers_beside(plugin: Path) -> dict[str, list[Path]]:
    """The source files of each module beside `plugin` that it imports, directly or through another helper."""
    helpers: dict[str, list[Path]] = {}
    unread = [plugin]
    while unread:
        for name in sorted(packages_imported_by(unread.pop().read_bytes()) - {*helpers, "subbench"}):
            if files := _files_beside(plugin, name):
                helpers[name] = files
                unread += files
    return helpers


def _files_beside(plugin: Path, name: str) -> list[Path]:
    """The source of the module `name`, if that lies beside `plugin` and is the one that Python would import."""
    beside = PathFinder.find_spec(name, [str(plugin.parent)])
    if beside is None:
        return []
    imported = BuiltinImporter.find_spec(name) or PathFinder.find_spec(name)
    if imported is None or imported.origin == beside.origin:
        files = source_files(beside.origin, beside.submodule_search_locations)
        return [file for file in files if file.suffix == ".py"]
    if beside.origin is None:  # A plain folder of the same name is no module.
        return []
    other = imported.origin if imported.has_location else "Python's own"
    raise SubbenchError(f"{plugin} imports '{name}', but {other} hides {beside.origin}. Rename that.")


def drop_doubtful_bytecode(files: Iterable[Path]) -> None:
    """Python knows a source by its size and second, so after a quick edit it would run the old code."""
    for file in files:
        cache = Path(cache_from_source(file))
        with suppress(OSError):
            if cache.stat().st_mtime < file.stat().st_mtime + _CLOCK_STEP:
                cache.unlink()
