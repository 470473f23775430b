"""Loads `--plugin` files, and keeps a record of the code that ran."""

import ast
import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from hashlib import sha256
from importlib import invalidate_caches
from pathlib import Path
from types import ModuleType
from typing import Any

from subbench.core.by_value import send_by_value
from subbench.core.errors import SubbenchError
from subbench.core.helpers import Helper, as_helper, helpers_beside
from subbench.core.modules import modules_of
from subbench.core.slices import imported_by, needed_by

LOADED: dict[str, "PluginFile"] = {}
"""By the name of their module, and of each of their helpers."""
_FOLDERS: list[str] = []
"""Those that we have added to `sys.path`."""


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
    helpers = helpers_beside(path, imported_by(tree.body), {})
    for name in helpers.keys() - LOADED.keys():
        _forget(name)
    before, sys.modules[module.__name__] = {*sys.modules, module.__name__}, module
    exec(compile(tree, path, "exec"), vars(module))  # Not through `import`, whose cache can miss a quick edit.
    for name in (sys.modules.keys() - before) | (imported_by(tree.body) & LOADED.keys()):
        if "." not in name and name not in helpers and (helper := as_helper(sys.modules.get(name))):
            helpers[name] = helper
    values = {name: _as_text(value) for name, value in vars(module).items() if not name.startswith("__")}
    loaded = PluginFile(
        module, tree, {k: v for k, v in values.items() if v}, helpers, frozenset(helpers.keys() - sys.modules.keys())
    )
    for name in module.__name__, *helpers:
        LOADED[name] = loaded
        if name in sys.modules:
            send_by_value(name)
    return module


def _forget(package: str) -> None:
    for name in modules_of(package):
        del sys.modules[name]


def _as_text(value: object) -> str:
    """Of numbers, text and collections of them, such as a setting that was read from the environment. Else empty."""
    if isinstance(value, list | tuple | set | frozenset | dict):
        items = list(map(_as_text, value.items() if isinstance(value, dict) else value))
        return sha256(repr(sorted(items) if isinstance(value, set | frozenset) else items).encode()).hexdigest()
    return ascii(value) if isinstance(value, str | int | float) else ""
