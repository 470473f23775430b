"""Hashes an object with all the code and data that it can reach, by pickling it into a hash.

cloudpickle does the walking. What it writes is meant to be loaded, not compared, so this file changes two things:
the user's code is always written out where a pickle would only name it, and whatever differs between two processes
that hold equal objects (addresses, file names, the order of a set) is left out. Nothing ever loads these pickles.
"""

import io
import logging
import sys
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import is_dataclass
from functools import cached_property, lru_cache, reduce
from hashlib import sha256
from importlib import import_module
from importlib.util import resolve_name
from types import BuiltinMethodType, CodeType, FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any

import cloudpickle
from cloudpickle.cloudpickle import _extract_code_globals

from subbench.core.options import options_of
from subbench.registry.module_files import Import, imports_in, locate, nested_code, package_of

_PROTOCOL = 5
_HEAP_TYPE = 1 << 9  # The flag of every class that a `class` statement makes.
_LOCKS = (type(threading.Lock()), type(threading.RLock()))
_CACHED_FUNCTION: type = type(lru_cache(len))
_READS_ANY_GLOBAL = {"globals", "eval", "exec"}
_IMPORTS_ANY_MODULE = {"import_module", "__import__", "spec_from_file_location", "run_path", "run_module"}


class StateHasher(cloudpickle.Pickler):  # type: ignore[misc]
    """Use one for each object. `is_users` says whether a top-level module is to be walked, or only named."""

    def __init__(self, is_users: Callable[[str], bool]) -> None:
        self._hash = sha256()
        super().__init__(SimpleNamespace(write=self._hash.update), _PROTOCOL)
        self.user_packages: set[str] = set()
        self.libraries: set[str] = set()
        self.obstacles: list[tuple[str, object]] = []
        """What could not be hashed: words for it, and the thing itself."""
        self._is_users = is_users
        self._texts: dict[str | bytes, str | bytes] = {}
        self._definitions: list[Any] = []
        """The user's functions, classes and modules, in the order in which they were met."""
        self._numbers: dict[int, int] = {}
        self._names_in_code: set[str] = set()

    def hash(self, value: object) -> str:
        self.dump(value)
        for number, definition in enumerate(self._definitions):  # The list grows as each definition leads to more.
            self.dump(self._describe(definition))
            if number == len(self._definitions) - 1:
                self._add_named_submodules()
        return self._hash.hexdigest()

    def persistent_id(self, value: Any) -> Any:
        """What is written in place of `value`, or None to pickle it. The pickler asks this of every object."""
        kind = type(value)
        # A pickle tells one object met twice from two equal ones. For these types, that is an accident.
        if kind is str or kind is bytes:
            return self._texts.setdefault(value, value)
        if kind is tuple:
            return ["tuple", *value]
        if kind in (int, float, bool, list, dict):
            return None
        if issubclass(kind, set | frozenset):
            return [kind, sorted(value, key=self._place_in_set), getattr(value, "__dict__", None)]
        if issubclass(kind, FunctionType | type | ModuleType):
            return self._refer_to(value)
        return None

    def reducer_override(self, value: Any) -> Any:
        """How to pickle an object of any type but the plainest."""
        state = self._steady_state(value)
        if state is not None:
            return type(value), (), state
        if value is sys.stdout or value is sys.stderr:
            return str, ("the terminal",)
        if isinstance(value, io.IOBase) and not isinstance(value, io.StringIO | io.BytesIO):
            return self._skip("an open file", value)
        reducer = self.dispatch_table.get(type(value))
        try:
            return reducer(value) if reducer else value.__reduce_ex__(_PROTOCOL)
        except Exception:
            return self._skip(f"an object of the type {type(value).__name__}", value)

    def _skip(self, description: str, value: object) -> Any:
        """Two things that can't be hashed are told apart by their addresses, but for locks, which hold no data."""
        self.obstacles.append((description, value))
        return str, ("lock" if isinstance(value, _LOCKS) else id(value),)

    def _place_in_set(self, member: object) -> tuple[bool, str]:
        if type(member) is str:
            return True, member
        hasher = StateHasher(self._is_users)
        hasher.dump(member)
        return False, hasher._hash.hexdigest()

    def _steady_state(self, value: Any) -> list[Any] | None:
        """For an object whose pickle holds too much or too little, what decides its behaviour. Else None."""
        if isinstance(value, CodeType):
            signature = value.co_argcount, value.co_posonlyargcount, value.co_kwonlyargcount, value.co_flags
            names = value.co_names, value.co_varnames, value.co_freevars, value.co_cellvars
            return [value.co_code, value.co_consts, value.co_exceptiontable, signature, names]
        if isinstance(value, logging.Logger | logging.LoggerAdapter):
            return ["a logger"]
        if isinstance(value, cached_property):
            return [value.func]
        if type(value) is _CACHED_FUNCTION:
            return [vars(value)["__wrapped__"]]
        if isinstance(value, MethodType | BuiltinMethodType):
            # `random.shuffle` is a method of a generator that each process seeds in its own way.
            module = type(value.__self__).__module__
            if not self._is_users(package_of(module)) and _look_up(module, value.__name__) is value:
                return [module, value.__name__]
        if "torch" in sys.modules and isinstance(value, sys.modules["torch"].Tensor):
            return _tensor_state(value)
        return _fields_that_count(value)

    def _refer_to(self, definition: Any) -> list[Any]:
        """A library's function, class or module is only named. Any other is also numbered, and described later."""
        module = _home_of(definition)
        name = "" if isinstance(definition, ModuleType) else definition.__qualname__
        if self._note_package(package_of(module)) or not _is_known_by_name(definition, module):
            if id(definition) not in self._numbers:
                self._numbers[id(definition)] = len(self._definitions)
                self._definitions.append(definition)
            return [name, self._numbers[id(definition)]]
        # The modules inside subbench may move without changing any key.
        return ["subbench" if package_of(module) == "subbench" else module, name]

    def _note_package(self, package: str) -> bool:
        """Record that the object uses it, and say whether it is the user's."""
        is_users = self._is_users(package)
        (self.user_packages if is_users else self.libraries).add(package)
        return is_users

    def _describe(self, definition: Any) -> list[Any]:
        if isinstance(definition, FunctionType):
            return self._describe_function(definition)
        if isinstance(definition, ModuleType):
            return [_members(vars(definition))]
        members = _members(vars(definition))
        has_generated_docstring = str(definition.__doc__).startswith(f"{definition.__name__}(")
        if has_generated_docstring and is_dataclass(definition):
            del members["__doc__"]  # `dataclass` wrote it, with the addresses of default values.
        return [type(definition), definition.__bases__, members]

    def _describe_function(self, function: FunctionType) -> list[Any]:
        code, namespace = function.__code__, function.__globals__
        parts = [code, function.__defaults__, function.__kwdefaults__, function.__closure__, vars(function)]
        if not self._is_users(package_of(_home_of(function))):  # A library made it, as a decorator does.
            return parts
        names = {name for block in nested_code(code) for name in block.co_names}
        self._names_in_code |= names
        if _finds_modules_as_it_runs(code, names):
            self.obstacles.append((f"whatever module {function.__qualname__} looks for as it runs", function))
        global_names = set(_extract_code_globals(code))
        if global_names & _READS_ANY_GLOBAL:
            global_names |= _members(namespace).keys()
        global_values = {name: namespace[name] for name in sorted(global_names & namespace.keys())}
        imported = [self._import(statement, namespace.get("__package__")) for statement in imports_in(code)]
        return [*parts, global_values, imported]

    def _import(self, statement: Import, package: str | None) -> Any:
        """What an import inside a function will give it. A module of the user's is imported now, for its state."""
        try:
            name = resolve_name(statement.module, package)
            if locate(package_of(name)) is None or not self._note_package(package_of(name)):
                return None
            module = import_module(name)
            __import__(name, fromlist=statement.names)
            return [getattr(module, member) for member in statement.names] or [import_module(package_of(name)), module]
        except Exception as error:  # The function may do without it. If not, the error comes when it runs.
            return type(error).__name__

    def _add_named_submodules(self) -> None:
        """A package's submodule counts once some code names it, and not merely because something imported it."""
        packages = [definition for definition in self._definitions if isinstance(definition, ModuleType)]
        for package in packages:
            for name in sorted(self._names_in_code & vars(package).keys()):
                if _is_submodule(vars(package), name):
                    self._refer_to(vars(package)[name])


def _home_of(definition: Any) -> str:
    """The module whose code made it. A decorator can give a function the `__module__` of another."""
    if isinstance(definition, FunctionType):
        return str(definition.__globals__.get("__name__", ""))
    return str(definition.__name__ if isinstance(definition, ModuleType) else definition.__module__)


def _is_known_by_name(definition: Any, module: str) -> bool:
    """False for what a library's `module` only seems to hold: a closure, or a class that was made at run time."""
    if isinstance(definition, ModuleType):
        return True
    if isinstance(definition, FunctionType):
        is_top_level = "<" not in definition.__code__.co_qualname
        return is_top_level or _look_up(module, definition.__qualname__) is definition
    return not definition.__flags__ & _HEAP_TYPE or _look_up(module, definition.__qualname__) is definition


def _finds_modules_as_it_runs(code: CodeType, names: set[str]) -> bool:
    """Whether it imports by a computed name, or from a folder that it adds to `sys.path`. `names` are all it uses."""
    if names & _IMPORTS_ANY_MODULE:
        return True
    absolute = [package_of(module) for module, _ in imports_in(code) if not module.startswith(".")]
    return {"sys", "path"} <= names and any(locate(package) is None for package in absolute)


def _look_up(module: str, dotted_name: str) -> object:
    with suppress(KeyError, AttributeError):
        return reduce(getattr, dotted_name.split("."), sys.modules[module])
    return None


def _members(namespace: Mapping[str, Any]) -> dict[str, Any]:
    """Of a class or a module, without submodules and without the records that Python and libraries keep there."""
    members = {}
    for name in sorted(namespace):
        value = namespace[name]
        is_special = name.startswith("__") and name.endswith("__") and name not in ("__doc__", "__version__")
        is_method = isinstance(value, FunctionType | classmethod | staticmethod | property)
        is_record = name == "_abc_impl" or (is_special and not is_method)
        if not is_record and not _is_submodule(namespace, name):
            members[name] = value
    return members


def _is_submodule(namespace: Mapping[str, Any], name: str) -> bool:
    value = namespace[name]
    return isinstance(value, ModuleType) and value.__name__ == f"{namespace.get('__name__')}.{name}"


def _tensor_state(tensor: Any) -> list[Any]:
    """A tensor's own pickle holds the address of its storage."""
    values = tensor.detach().cpu().to_dense().contiguous()
    raw_bytes = values.reshape(-1).view(sys.modules["torch"].uint8).numpy()
    return [str(tensor.dtype), list(tensor.shape), tensor.requires_grad, raw_bytes]


def _fields_that_count(value: Any) -> list[Any] | None:
    """The state of a component without its options that don't affect results, and without a checkpoint's folder."""
    if not hasattr(type(value), "__dataclass_fields__"):
        return None
    overrides = {name: None for name, option in options_of(value).items() if not option.affects_results}
    if hasattr(value, "fields_without_folder"):
        overrides |= value.fields_without_folder()
    if not overrides:
        return None
    state = value.__getstate__()
    if not isinstance(state, dict):  # It has slots.
        names = [*value.__dataclass_fields__, *getattr(value, "__dict__", ())]
        state = {name: getattr(value, name, None) for name in names}
    return [state | overrides]
