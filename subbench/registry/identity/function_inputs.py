"""Finds what a function reads besides its arguments: the globals that it names and the modules that it imports."""

import ast
import inspect
from collections.abc import Iterator
from types import CellType, CodeType, FunctionType, ModuleType

import cloudpickle

from subbench.registry.module_files import locate, package_of
from subbench.registry.syntax_trees import Import, find_definitions, find_imports

_IMPORTS_ANY_MODULE = {"import_module", "__import__", "spec_from_file_location", "run_path", "run_module"}


def names_used(code: CodeType) -> set[str]:
    """Return every global, attribute and module that the code names. Python keeps these in one list."""
    return {name for block in _nested_code(code) for name in block.co_names}


def globals_used(code: CodeType) -> set[str]:
    """Return the globals and builtins that the code names, without its attributes."""
    # cloudpickle keeps only those globals of a function that its code names.
    empty_closure = tuple(CellType() for _ in code.co_freevars)
    probe = FunctionType(code, dict.fromkeys(names_used(code)), closure=empty_closure)
    probe.__module__ = "__main__"  # So it is not looked for in any module.
    names = set(cloudpickle.loads(cloudpickle.dumps(probe)).__globals__) - {"__builtins__"}
    for block in _nested_code(code):
        is_class_body = not block.co_flags & inspect.CO_OPTIMIZED
        if is_class_body:  # cloudpickle overlooks the globals that it reads, so all its names count.
            names.update(block.co_names)
    return names


def imports_made(code: CodeType) -> list[Import]:
    """Return the import statements inside a function.

    They are read from its source. Each must agree with the compiled code, since the file may have been edited, or
    hold other functions of the same name.
    """
    names = names_used(code)
    imports = set()
    for definition in find_definitions(code):
        for statement in find_imports(definition):
            if names >= {statement.module.lstrip("."), *statement.names}:
                imports.add(statement)
    return sorted(imports)


def possible_hidden_imports(function: FunctionType) -> set[str]:
    """Return the top-level modules that a function may import, if its source is missing or has been edited.

    These are the names in its compiled code that its source doesn't account for. Most are only attributes, so
    they must not be imported: `self.train()` would run the user's train.py.
    """
    code = function.__code__
    is_made_by_dataclass = code.co_qualname.startswith("__create_fn__")
    if is_made_by_dataclass or code.co_name == "<lambda>":
        return set()
    names = names_used(code)
    for definition in find_definitions(code):
        names -= _variables_and_attributes(definition)
    for statement in imports_made(code):
        names -= {statement.module.lstrip("."), *statement.module.split("."), *statement.names}
    # A global that is a module of one file is hashed whole, so importing it again brings nothing new.
    return {package_of(name) for name in names if not _is_plain_module(function.__globals__.get(name), name)}


def finds_modules_as_it_runs(code: CodeType) -> bool:
    """Say whether a function imports by a computed name, or from a folder that it adds to `sys.path`."""
    names = names_used(code)
    if names & _IMPORTS_ANY_MODULE:
        return True
    if not names >= {"sys", "path"}:
        return False
    if not find_definitions(code) and code.co_name != "<lambda>":  # It may import anything from such a folder.
        return True
    packages = [package_of(statement.module) for statement in imports_made(code) if not statement.is_relative]
    return any(locate(package) is None for package in packages)


def _nested_code(code: CodeType) -> Iterator[CodeType]:
    """Yield `code`, and that of every function and class that it defines."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested_code(constant)


def _variables_and_attributes(definition: ast.AST) -> set[str]:
    names = set()
    for node in ast.walk(definition):
        if isinstance(node, ast.Name):
            names.add(node.id)
        elif isinstance(node, ast.Attribute):
            names.add(node.attr)
    return names


def _is_plain_module(value: object, name: str) -> bool:
    return isinstance(value, ModuleType) and value.__name__ == name and "__path__" not in vars(value)
