"""Loads `--plugin` files and their helpers afresh for each command.

Python would keep a module that it has imported, so in a notebook an edit to a helper would go unseen.
"""

import re
import sys
from contextlib import suppress
from dataclasses import dataclass
from importlib import invalidate_caches
from importlib.util import cache_from_source
from pathlib import Path
from types import ModuleType

from subbench.core.errors import SubbenchError
from subbench.registry.module_files import package_files, package_of
from subbench.registry.plugin_files.local_imports import find_helpers_beside, is_helper
from subbench.registry.plugin_files.send_to_workers import send_by_value

_COARSEST_CLOCK_SECONDS = 2


@dataclass(frozen=True)
class PluginFile:
    """A file that has been loaded. Its `late_helpers` are those that only its functions import."""

    module: ModuleType
    late_helpers: frozenset[str]


LOADED_FILES: dict[str, PluginFile] = {}
"""Each is here under the name of its module, and under that of each of its helpers."""
_added_folders: list[str] = []


def forget_files() -> None:
    """Undo the loading of an earlier command's files. Their helpers may have been edited, or share a name with ours."""
    for name in LOADED_FILES:
        _forget_package(name)
    LOADED_FILES.clear()
    sys.path[:] = [folder for folder in sys.path if folder not in _added_folders]
    _added_folders.clear()
    invalidate_caches()


def load_file(file: Path) -> ModuleType:
    """Run a plugin file as a new module. Like a script, it can import the modules that lie beside it."""
    path = file.expanduser().resolve()
    if not path.is_file():
        raise SubbenchError(f"There is no plugin file {file}. Check the path.")
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))
        _added_folders.append(str(path.parent))

    helpers_beside = find_helpers_beside(path)
    for name in helpers_beside - LOADED_FILES.keys():
        _forget_package(name)
        _drop_doubtful_bytecode(name)

    imported_before = set(sys.modules)
    module = _run_as_module(path)
    newly_imported = sys.modules.keys() - imported_before - helpers_beside - {module.__name__}
    helpers_elsewhere = list(filter(is_helper, newly_imported))
    for name in helpers_elsewhere:
        _drop_doubtful_bytecode(name)  # This is for the next command, since only running the file has found them.

    plugin_file = PluginFile(module, late_helpers=frozenset(helpers_beside - sys.modules.keys()))
    for name in module.__name__, *helpers_beside, *helpers_elsewhere:
        LOADED_FILES[name] = plugin_file
        if name in sys.modules:
            send_by_value(sys.modules[name])
    return module


def _run_as_module(path: Path) -> ModuleType:
    # The name is part of its components' keys, so it leaves out the folder, which may move.
    name = "subbench_file_" + re.sub(r"\W", "_", path.stem)
    while name in LOADED_FILES:
        name += "_"
    code = compile(path.read_bytes(), path, "exec")  # Not through `import`, whose cache can miss a quick edit.
    module = ModuleType(name)
    module.__file__ = str(path)
    sys.modules[name] = module
    exec(code, vars(module))
    return module


def _forget_package(package: str) -> None:
    for name in list(sys.modules):
        if package_of(name) == package:
            del sys.modules[name]


def _drop_doubtful_bytecode(package: str) -> None:
    """Python knows a source by its size and second, so after a quick edit it would run the old code."""
    for file in package_files(package):
        bytecode = Path(cache_from_source(file))
        with suppress(OSError):
            if bytecode.stat().st_mtime < file.stat().st_mtime + _COARSEST_CLOCK_SECONDS:
                bytecode.unlink()
