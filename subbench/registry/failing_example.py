"""Finds the example that a plugin's own loop was working on when it raised an exception."""

import ast
import traceback
from types import CodeType, FrameType

from subbench.core.example import Example
from subbench.registry.syntax_trees import find_definitions

_COMPREHENSIONS = ("<listcomp>", "<setcomp>", "<dictcomp>", "<genexpr>")


def find_failing_example(error: BaseException) -> str | None:
    """Return the id of the example in the innermost call that was working on exactly one, or None if none was."""
    for frame, line in reversed(list(traceback.walk_tb(error.__traceback__))):
        ids = _ids_in_use(frame, line)
        if len(ids) == 1:
            return ids.pop()
    return None


def _ids_in_use(frame: FrameType, line: int) -> set[str]:
    """Return the ids of the examples that are a call's arguments, or that its running loops have set.

    No other local variable counts: a loop that has ended leaves an example behind that is not at fault.
    """
    code = frame.f_code
    examples = {name: value for name, value in frame.f_locals.items() if isinstance(value, Example)}
    if not examples:
        return set()
    if code.co_name in _COMPREHENSIONS:
        names = {*code.co_varnames, *code.co_cellvars}
    else:
        arguments = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
        names = {*arguments, *_names_set_by_running_loops(code, line)}
    return {example.id for name, example in examples.items() if name in names}


def _names_set_by_running_loops(code: CodeType, line: int) -> set[str]:
    names = set()
    for definition in find_definitions(code):
        for node in ast.walk(definition):
            if isinstance(node, ast.For) and _is_in_body(line, node):
                names |= _names_set_up_to(line, node)
    return names


def _is_in_body(line: int, loop: ast.For) -> bool:
    return loop.body[0].lineno <= line <= (loop.body[-1].end_lineno or 0)


def _names_set_up_to(line: int, loop: ast.For) -> set[str]:
    """Return the loop's own variables, and those that its body has set above `line`."""
    variables = [node for node in ast.walk(loop.target) if isinstance(node, ast.Name)]
    for node in ast.walk(loop):
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store) and node.lineno < line:
            variables.append(node)
    return {variable.id for variable in variables}
