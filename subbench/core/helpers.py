"""Finds a plugin file's helpers: the modules and packages of the user's own that it imports."""

import ast
import sysconfig
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from hashlib import sha256
from importlib.machinery import BuiltinImporter, PathFinder
from importlib.util import cache_from_source
from pathlib import Path
from types import ModuleType

from subbench.core.errors import SubbenchError
from subbench.core.modules import source_files
from subbench.core.slices import imported_by

_LIBRARIES = {"subbench", "torch", "transformers", "tokenizers", "accelerate", "datasets"}
"""No helpers, even where they are installed from a checkout: they are large, and can't be imported afresh."""
_CLOCK_STEP = 2  # Seconds, on the coarsest file systems.


@dataclass(frozen=True)
class Helper:
    """Its files' hashes, and what those import."""

    hashes: list[str]
    imports: set[str]


def helpers_beside(path: Path, names: Iterable[str], found: dict[str, Helper]) -> dict[str, Helper]:
    """Adds to `found` those of the modules `names` that lie beside `path`, and those that they import in turn."""
    for name in names:
        spec = None if name in (*found, "subbench") else PathFinder.find_spec(name, [str(path.parent)])
        if spec is None:
            continue
        used = BuiltinImporter.find_spec(name) or PathFinder.find_spec(name)
        if used and used.origin != spec.origin:
            if spec.origin:  # A plain folder of the same name is no module.
                other = used.origin if used.has_location else "Python's own"
                raise SubbenchError(f"{path} imports '{name}', but {other} hides {spec.origin}. Rename that.")
        elif helper := _helper(spec.origin, spec.submodule_search_locations):
            found[name] = helper
            helpers_beside(path, helper.imports, found)
    return found


def as_helper(module: ModuleType | None) -> Helper | None:
    """None for a module of Python's or of an installed package."""
    if module is None or module.__name__ in _LIBRARIES or not (origin := vars(module).get("__file__")):
        return None
    installed = {"site-packages", "dist-packages"} & set(Path(origin).parts)
    if installed or Path(origin).is_relative_to(sysconfig.get_path("stdlib")):
        return None
    return _helper(origin, vars(module).get("__path__"))


def _helper(origin: str | None, folders: Iterable[str] | None) -> Helper | None:
    files = sorted({file for file in source_files(origin, folders) if file.suffix == ".py"})
    for file in files:
        _drop_doubtful_cache(file)
    sources = [file.read_bytes() for file in files]
    statements = [statement for source in sources for statement in ast.parse(source).body]
    return Helper([sha256(source).hexdigest() for source in sources], imported_by(statements)) if files else None


def _drop_doubtful_cache(file: Path) -> None:
    """Python knows a source by its size and second, so after a quick edit it would run other code than we hash."""
    cache = Path(cache_from_source(file))
    with suppress(OSError):
        if cache.stat().st_mtime < file.stat().st_mtime + _CLOCK_STEP:
            cache.unlink()
