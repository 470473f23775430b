"""Reads the user's source code, for its import statements and its functions."""

import ast
import linecache
from functools import lru_cache
from types import CodeType
from typing import NamedTuple

from subbench.registry.module_files import package_of


class Import(NamedTuple):
    """An import statement. A relative `module` starts with dots, and `names` are those after `from ... import`."""

    module: str
    names: tuple[str, ...]

    @property
    def is_relative(self) -> bool:
        return self.module.startswith(".")


def find_imports(tree: ast.AST) -> list[Import]:
    """Return the import statements in a syntax tree, at any depth."""
    imports = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            imports += [Import(alias.name, ()) for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            module = "." * node.level + (node.module or "")
            imports.append(Import(module, tuple(alias.name for alias in node.names)))
    return imports


@lru_cache(maxsize=1024)
def packages_imported_by(source: bytes) -> frozenset[str]:
    """Return the top-level modules that a source file imports."""
    imports = find_imports(_parse(source))
    return frozenset(package_of(statement.module) for statement in imports if not statement.is_relative)


def find_definitions(code: CodeType) -> list[ast.AST]:
    """Return each `def` that has the function's name, in the file or the notebook's cell that it came from.

    Code from `exec` or a plain prompt has no source, and so no definition. The file may have been edited since.
    """
    linecache.checkcache(code.co_filename)
    source = "".join(linecache.getlines(code.co_filename))
    return _definitions_by_name(source).get(code.co_name, [])


@lru_cache(maxsize=16)
def _definitions_by_name(source: str) -> dict[str, list[ast.AST]]:
    definitions: dict[str, list[ast.AST]] = {}
    for node in ast.walk(_parse(source)):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            definitions.setdefault(node.name, []).append(node)
    return definitions


def _parse(source: str | bytes) -> ast.Module:
    """Parse a source file. One that is no valid Python counts as empty, since nothing can have imported it."""
    try:
        return ast.parse(source)
    except (SyntaxError, ValueError):
        return ast.Module(body=[], type_ignores=[])
