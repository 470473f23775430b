"""The part of a file's source that some of its names depend on."""

import ast
from collections.abc import Iterable, Iterator

from subbench.core.modules import package_of

_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_BY_NAME = {"globals", "vars", "eval", "exec", "__name__", "__file__"}  # Ways to a definition that no name shows.


def needed_by(tree: ast.Module, names: Iterable[str], hook: str, whole_hook: bool) -> tuple[list[ast.stmt], set[str]]:
    """The top-level statements that `names` need, in order, and all the names that those use.

    A statement that does more than define a name may change anything, so it is always needed. So is all that `hook`
    does before it returns, and with `whole_hook` the rest of it too.
    """
    statements = list(_statements(tree))
    defined = {statement.name for statement in statements if isinstance(statement, _DEFINITIONS)}
    needed = [statement for statement in statements if _has_effects(statement, defined)]
    for one in statements:
        if isinstance(one, ast.FunctionDef) and hook in " ".join([one.name, *map(ast.unparse, one.decorator_list)]):
            needed += [step for step in one.body if whole_hook or not isinstance(step, ast.Return)]
    while True:
        used = {*names, *(node.id for one in needed for node in ast.walk(one) if isinstance(node, ast.Name))}
        if not (more := [one for one in statements if one not in needed and (used & _BY_NAME or used & _bound(one))]):
            return sorted(needed, key=lambda statement: statement.lineno), used
        needed += more


def imported_by(statements: Iterable[ast.stmt]) -> set[str]:
    """The top-level modules that they import, at any depth."""
    nodes = [node for statement in statements for node in ast.walk(statement)]
    modules = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    modules += [node.module for node in nodes if isinstance(node, ast.ImportFrom) and node.module and not node.level]
    return set(map(package_of, modules))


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
            return {alias.asname or package_of(alias.name)}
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
