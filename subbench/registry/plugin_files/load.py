"""Loads `--plugin` files and their helpers afresh for each command."""

import re
import sys
from dataclasses import dataclass
from importlib import invalidate_caches
from pathlib import Path
from types import ModuleType

from subbench.core.errors import SubbenchError
from subbench.registry.module_files import is_library, modules_of, package_files
from subbench.registry.plugin_files.local_imports import drop_doubtful_bytecode, helpers_beside
from subbench.registry.plugin_files.send_to_workers import send_by_value

LOADED: dict[str, "PluginFile"] = {}
"""By the name of their module, and of each of their helpers."""
_FOLDERS: list[str] = []
"""Those that we have added to `sys.path`."""


@dataclass(frozen=True)
class PluginFile:
    module: ModuleType
    late: frozenset[str]
    """The helpers that only its functions import."""


def forget_files() -> None:
    """Before a command loads its own: their helpers may have been edited, or be others of the same names."""
    for name in LOADED:
        _forget(name)
    LOADED.clear()
    sys.path[:] = [folder for folder in sys.path if folder not in _FOLDERS]
    _FOLDERS.clear()
    invalidate_caches()


def load_file(file: Path) -> ModuleType:
    """Runs it afresh. Like a script, it can import the modules that lie beside it."""
    path = file.expanduser().resolve()
    if not path.is_file():
        raise SubbenchError(f"There is no plugin file {file}. Check the path.")
    code = compile(path.read_bytes(), path, "exec")  # Not through `import`, whose cache can miss a quick edit.
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))
        _FOLDERS.append(str(path.parent))
    beside = helpers_beside(path)
    for name in beside.keys() - LOADED.keys():
        _forget(name)
        drop_doubtful_bytecode(beside[name])

    module = ModuleType(_module_name(path))
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    imported_before = set(sys.modules)
    exec(code, vars(module))
    imported_now = sys.modules.keys() - imported_before
    elsewhere = [name for name in imported_now - beside.keys() if _is_helper(name)]
    for name in elsewhere:
        drop_doubtful_bytecode(package_files(name))

    loaded = PluginFile(module, late=frozenset(beside.keys() - sys.modules.keys()))
    for name in module.__name__, *beside, *elsewhere:
        LOADED[name] = loaded
        if name in sys.modules:
            send_by_value(name)
    return module


def _module_name(path: Path) -> str:
    """The name is part of its components' keys, so it leaves out the folder, which may move."""
    name = "subbench_file_" + re.sub(r"\W", "_", path.stem)
    while name in LOADED:
        name += "_"
    return name


def _is_helper(module: str) -> bool:
    if "." in module or not getattr(sys.modules[module], "__file__", None) or is_library(module):
        return False
    return any(file.suffix == ".py" for file in package_files(module))


def _forget(package: str) -> None:
    for name in modules_of(package):
        del sys.modules[name]
