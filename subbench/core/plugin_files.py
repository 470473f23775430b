"""Loads a `--plugin` file, and finds the part of it that a component depends on."""

import ast
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from hashlib import sha256
from importlib.machinery import PathFinder
from pathlib import Path
from types import ModuleType

from subbench.core.errors import SubbenchError

_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_BY_NAME = {"globals", "vars", "eval", "exec", "__name__", "__file__"}  # Ways to a definition that no name shows.

LOADED: dict[str, "PluginFile"] = {}
"""By the name of their module."""


@dataclass(frozen=True)
class PluginFile:
    """`tree` is the code that ran, whatever has happened to the file since."""

    path: Path
    tree: ast.Module

    def needed_by(self, names: Iterable[str], hook: str) -> list[str]:
        """The top-level statements that `names` need, and the files beside this one that those import.

        A statement that does more than define a name may change anything, so it is always needed. So is all that
        `hook` does before it returns.
        """
        statements = list(_statements(self.tree))
        defined = {statement.name for statement in statements if isinstance(statement, _DEFINITIONS)}
        needed = [statement for statement in statements if _has_effects(statement, defined)]
        for statement in statements:
            if isinstance(statement, ast.FunctionDef) and statement.name == hook:
                needed += [step for step in statement.body if not isinstance(step, ast.Return)]
        while True:
            used = {*names, *(node.id for s in needed for node in ast.walk(s) if isinstance(node, ast.Name))}
            more = [s for s in statements if s not in needed and (used & _BY_NAME or used & _bound(s))]
            if not more:
                break
            needed += more
        neighbours = sorted(_neighbours(needed, self.path.parent, set()))
        ordered = sorted(needed, key=lambda statement: statement.lineno)
        return [*map(ast.unparse, ordered), *(sha256(file.read_bytes()).hexdigest() for file in neighbours)]


def load_file(given: Path) -> ModuleType:
    """Runs it afresh. Like a script, it can import the modules that lie beside it."""
    import cloudpickle

    path = given.expanduser().resolve()
    if not path.is_file():
        raise SubbenchError(f"There is no plugin file {given}. Check the path.")
    module = ModuleType(f"subbench_file_{sha256(bytes(path)).hexdigest()[:12]}")
    module.__file__ = str(path)
    tree = ast.parse(path.read_bytes(), path.name)
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))
    sys.modules[module.__name__], LOADED[module.__name__] = module, PluginFile(path, tree)
    exec(compile(tree, path, "exec"), vars(module))  # Not through `import`, whose cache can miss a quick edit.
    # Workers get the code itself: the file may be on another disk, or edited while they run.
    neighbours = _neighbours(tree.body, path.parent, set())
    for loaded in list(sys.modules.values()):
        if loaded is module or Path(vars(loaded).get("__file__") or "") in neighbours:
            cloudpickle.register_pickle_by_value(loaded)
    return module


def _statements(tree: ast.Module) -> Iterator[ast.stmt]:
    """With one name to each import, and without the docstring and the part that runs only as a script."""
    for statement in tree.body:
        match statement:
            case ast.Import(names):
                yield from (ast.copy_location(ast.Import([name]), statement) for name in names)
            case ast.ImportFrom(module, names, level):
                yield from (ast.copy_location(ast.ImportFrom(module, [name], level), statement) for name in names)
            case ast.Expr(ast.Constant()):
                pass
            case ast.If(test, _, []) if ast.unparse(test) == "__name__ == '__main__'":
                pass
            case _:
                yield statement


def _bound(statement: ast.stmt) -> set[str]:
    """The names that it defines; none if it is no plain definition."""
    match statement:
        case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.ClassDef(name):
            return {name}
        case ast.Import([alias]) | ast.ImportFrom(_, [alias]) if alias.name != "*":
            return {alias.asname or alias.name.partition(".")[0]}
        case ast.Assign([ast.Name(name)]) | ast.AnnAssign(ast.Name(name)):
            return {name}
    return set()


def _has_effects(statement: ast.stmt, defined: set[str]) -> bool:
    """Whether loading the file does more here than bind a name: it may run code that the file has `defined`."""
    if isinstance(statement, _DEFINITIONS):
        called = statement.decorator_list
    else:
        called = [node.func for node in ast.walk(statement) if isinstance(node, ast.Call)]
    names = {node.id for callee in called for node in ast.walk(callee) if isinstance(node, ast.Name)}
    return not _bound(statement) or bool(names & defined)


def _neighbours(statements: Iterable[ast.stmt], folder: Path, found: set[Path]) -> set[Path]:
    """The files in `folder` that `statements` import, directly or not."""
    for node in (node for statement in statements for node in ast.walk(statement)):
        modules = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
        modules += [node.module] if isinstance(node, ast.ImportFrom) and node.module and not node.level else []
        for name in {module.partition(".")[0] for module in modules} - {"subbench"}:
            if spec := PathFinder.find_spec(name, [str(folder)]):
                files = [file for place in spec.submodule_search_locations or () for file in Path(place).rglob("*.py")]
                for file in {*files, Path(spec.origin or "")} - found:
                    if file.suffix == ".py":
                        found.add(file)
                        _neighbours(ast.parse(file.read_bytes()).body, folder, found)
    return found
