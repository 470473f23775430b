"""Loads `--plugin` files, and keeps a record of the code that ran."""

import ast
import sys
import sysconfig
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache, partial
from hashlib import sha256
from importlib import invalidate_caches
from importlib.machinery import PathFinder
from pathlib import Path
from types import ModuleType
from typing import Any

from subbench.core.errors import SubbenchError
from subbench.core.slices import imported_by, needed_by

LOADED: dict[str, "PluginFile"] = {}
"""By the name of their module, and of each of their helpers."""
_FOLDERS: list[str] = []
"""Those that we have added to `sys.path`."""


@dataclass(frozen=True)
class Helper:
    """A module or package of the user's that a plugin file imports: its files' hashes, and what those import."""

    hashes: list[str]
    imports: set[str]

    @classmethod
    def of(cls, files: Iterable[Path]) -> "Helper":
        sources = [file.read_bytes() for file in sorted(files)]
        statements = [statement for source in sources for statement in ast.parse(source).body]
        return cls([sha256(source).hexdigest() for source in sources], imported_by(statements))


@dataclass(frozen=True)
class PluginFile:
    """As it was loaded, whatever has happened on the disk since. `values` are its constants, as text."""

    module: ModuleType
    tree: ast.Module
    values: Mapping[str, str]
    helpers: Mapping[str, Helper]
    late: frozenset[str]
    """The helpers that only its functions import."""

    def part(self, names: Iterable[str], hook: str, whole_hook: bool) -> list[Any]:
        """All that `names` depend on. See `needed_by`."""
        statements, used = needed_by(self.tree, names, hook, whole_hook)
        # A helper that no import statement leads to was loaded in some other way, for who knows what.
        hidden = self.helpers.keys() - self._reached(self.tree.body)
        return [
            list(map(ast.unparse, statements)),
            {name: self.values[name] for name in used & self.values.keys()},
            {name: self.helpers[name].hashes for name in self._reached(statements) | hidden},
        ]

    def _reached(self, statements: Iterable[ast.stmt]) -> set[str]:
        reached, more = set[str](), imported_by(statements)
        while more := (more & self.helpers.keys()) - reached:
            reached |= more
            more = {name for helper in more for name in self.helpers[helper].imports}
        return reached


def forget_files() -> None:
    """Before a command loads its own: their helpers may have been edited, or be others of the same names."""
    for name in LOADED:
        _forget(name)
    LOADED.clear()
    sys.path[:] = [folder for folder in sys.path if folder not in _FOLDERS]
    _FOLDERS.clear()
    invalidate_caches()


def load_file(given: Path) -> ModuleType:
    """Runs it afresh. Like a script, it can import the modules that lie beside it."""
    path = given.expanduser().resolve()
    if not path.is_file():
        raise SubbenchError(f"There is no plugin file {given}. Check the path.")
    module = ModuleType(f"subbench_file_{sha256(bytes(path)).hexdigest()[:12]}")
    module.__file__ = str(path)
    tree = ast.parse(path.read_bytes(), path.name)
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))
        _FOLDERS.append(str(path.parent))
    helpers = _beside(path, imported_by(tree.body), {})
    for name in helpers.keys() - LOADED.keys():
        _forget(name)
    before, sys.modules[module.__name__] = {*sys.modules, module.__name__}, module
    exec(compile(tree, path, "exec"), vars(module))  # Not through `import`, whose cache can miss a quick edit.
    for name in (sys.modules.keys() - before) | (imported_by(tree.body) & LOADED.keys()):
        if "." not in name and name not in helpers and (files := _own_files(sys.modules.get(name))):
            helpers[name] = Helper.of(files)
    values = {name: _as_text(value) for name, value in vars(module).items() if not name.startswith("__")}
    loaded = PluginFile(
        module, tree, {k: v for k, v in values.items() if v}, helpers, frozenset(helpers.keys() - sys.modules.keys())
    )
    for name in module.__name__, *helpers:
        LOADED[name] = loaded
        if name in sys.modules:
            _send_by_value(name)
    return module


def _forget(package: str) -> None:
    for name in [name for name in sys.modules if name.partition(".")[0] == package]:
        del sys.modules[name]


def _beside(path: Path, names: Iterable[str], found: dict[str, Helper]) -> dict[str, Helper]:
    """Those of the modules `names` that lie beside `path`, and those that they import in turn."""
    for name in names:
        spec = None if name in (*found, "subbench") else PathFinder.find_spec(name, [str(path.parent)])
        if not (spec and (files := _files(spec.origin, spec.submodule_search_locations))):
            continue
        used = PathFinder.find_spec(name)
        if used and used.origin != spec.origin:
            if spec.origin:
                raise SubbenchError(f"{path} imports '{name}', but {used.origin} hides {spec.origin}. Rename that.")
        else:
            found[name] = Helper.of(files)
            _beside(path, found[name].imports, found)
    return found


def _files(origin: str | None, folders: Iterable[str] | None) -> list[Path]:
    files = {Path(origin or ""), *(file for folder in folders or () for file in Path(folder).rglob("*.py"))}
    return [file for file in files if file.suffix == ".py"]


def _own_files(module: ModuleType | None) -> list[Path]:
    """None for a module of Python's, of subbench's or of an installed package."""
    origin = vars(module).get("__file__") if module else None
    if (
        not (module and origin)
        or module.__name__ == "subbench"
        or {"site-packages", "dist-packages"} & {*Path(origin).parts}
    ):
        return []
    return (
        []
        if Path(origin).is_relative_to(sysconfig.get_path("stdlib"))
        else _files(origin, vars(module).get("__path__"))
    )


def _as_text(value: object) -> str:
    """Of numbers, text and collections of them, such as a setting that was read from the environment. Else empty."""
    if isinstance(value, list | tuple | set | frozenset | dict):
        items = list(map(_as_text, value.items() if isinstance(value, dict) else value))
        return sha256(repr(sorted(items) if isinstance(value, set | frozenset) else items).encode()).hexdigest()
    return ascii(value) if isinstance(value, str | int | float) else ""


def _send_by_value(package: str) -> None:
    """Workers get the code itself: the file may be on another disk, or edited while they run."""
    import cloudpickle

    cloudpickle.register_pickle_by_value(sys.modules[package])
    for name in [name for name in sys.modules if name.partition(".")[0] == package]:
        own = [value for value in vars(sys.modules[name]).values() if getattr(value, "__module__", None) == name]
        for value in [*own, *(member for kind in own if isinstance(kind, type) for member in vars(kind).values())]:
            if hasattr(value, "cache_parameters"):  # cloudpickle would send an `lru_cache` by its name.
                value.__reduce_ex__ = partial(_cache_again, value.__wrapped__, value.cache_parameters())


def _cache_again(function: Any, parameters: dict[str, Any], _protocol: int) -> tuple[Any, ...]:
    return _cached, (function, parameters)


def _cached(function: Any, parameters: dict[str, Any]) -> Any:
    return lru_cache(**parameters)(function)
