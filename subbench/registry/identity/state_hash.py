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
from typing import Any, NamedTuple

import cloudpickle

from subbench.core.optional_members import ModelDefaults, with_defaults
from subbench.core.options import options_of
from subbench.registry.identity import function_inputs
from subbench.registry.module_files import locate, package_files, package_of
from subbench.registry.syntax_trees import Import

_PROTOCOL = 5
_HEAP_TYPE = 1 << 9  # The flag of every class that a `class` statement makes.
_LOCKS = (type(threading.Lock()), type(threading.RLock()))
_CACHED_FUNCTION: type = type(lru_cache(len))
_READS_ANY_GLOBAL = {"globals", "eval", "exec"}


class Obstacle(NamedTuple):
    """Something that could not be hashed, and words for it."""

    description: str
    value: object


class StateHasher(cloudpickle.Pickler):  # type: ignore[misc]
    """Hashes one object. `is_user_package` says whether a top-level module is to be walked, or only named."""

    def __init__(self, is_user_package: Callable[[str], bool]) -> None:
        self._hash = sha256()
        super().__init__(SimpleNamespace(write=self._hash.update), _PROTOCOL)
        self.user_packages: set[str] = set()
        self.libraries: set[str] = set()
        self.obstacles: list[Obstacle] = []
        self._is_user_package = is_user_package
        self._interned_texts: dict[str | bytes, str | bytes] = {}
        self._definitions: list[Any] = []
        """The user's functions, classes and modules, in the order in which they were met."""
        self._definition_numbers: dict[int, int] = {}
        self._names_in_code: set[str] = set()

    def hash(self, value: object) -> str:
        self.dump(value)
        for number, definition in enumerate(self._definitions):  # The list grows as each definition leads to more.
            self.dump(self._describe(definition))
            if number == len(self._definitions) - 1:
                self._add_named_submodules()
        return self._hash.hexdigest()

    def persistent_id(self, value: Any) -> Any:
        """Return what is written in place of `value`, or None to pickle it. The pickler asks this of every object."""
        kind = type(value)
        # A pickle tells one object met twice from two equal ones. For these types, that is an accident.
        if kind is str or kind is bytes:
            return self._interned_texts.setdefault(value, value)
        if kind is tuple:
            return ["tuple", *value]
        if kind in (int, float, bool, list, dict):
            return None
        if issubclass(kind, set | frozenset):
            return [kind, sorted(value, key=self._sort_key), getattr(value, "__dict__", None)]
        if issubclass(kind, FunctionType | type | ModuleType):
            return self._make_reference(value)
        return None

    def reducer_override(self, value: Any) -> Any:
        """Say how to pickle an object of any type but the plainest."""
        state = self._stable_state(value)
        if state is not None:
            return type(value), (), state
        if value is sys.stdout or value is sys.stderr:
            return str, ("the terminal",)
        if isinstance(value, io.IOBase) and not isinstance(value, io.StringIO | io.BytesIO):
            return self._note_obstacle("an open file", value)
        reducer = self.dispatch_table.get(type(value))
        try:
            return reducer(value) if reducer else value.__reduce_ex__(_PROTOCOL)
        except Exception:
            return self._note_obstacle(f"an object of the type {type(value).__name__}", value)

    def _note_obstacle(self, description: str, value: object) -> Any:
        """Note what can't be hashed, and pickle its address in its place. Locks hold no data, so all are alike."""
        self.obstacles.append(Obstacle(description, value))
        return str, ("lock" if isinstance(value, _LOCKS) else id(value),)

    def _sort_key(self, member: object) -> tuple[bool, str]:
        """Order the members of a set in the same way in every process."""
        if type(member) is str:
            return True, member
        hasher = StateHasher(self._is_user_package)
        hasher.dump(member)
        return False, hasher._hash.hexdigest()

    def _stable_state(self, value: Any) -> list[Any] | None:
        """Return what decides an object's behaviour, if its own pickle holds too much or too little. Else None."""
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
            if not self._is_user_package(package_of(module)) and _look_up(module, value.__name__) is value:
                return [module, value.__name__]
        if "torch" in sys.modules and isinstance(value, sys.modules["torch"].Tensor):
            return _tensor_state(value)
        return _state_without_ignored_fields(value)

    def _make_reference(self, definition: Any) -> list[Any]:
        """Name a function, a class or a module. Unless it is a library's, also number it, to describe it later."""
        module = _defining_module(definition)
        name = "" if isinstance(definition, ModuleType) else definition.__qualname__
        self._note_package(package_of(module))
        if self._is_user_package(package_of(module)) or not _is_known_by_name(definition, module):
            if id(definition) not in self._definition_numbers:
                self._definition_numbers[id(definition)] = len(self._definitions)
                self._definitions.append(definition)
            return [name, self._definition_numbers[id(definition)]]
        # The modules inside subbench may move without changing any key.
        return ["subbench" if package_of(module) == "subbench" else module, name]

    def _note_package(self, package: str) -> None:
        if self._is_user_package(package):
            self.user_packages.add(package)
        else:
            self.libraries.add(package)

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
        code = function.__code__
        parts = [code, function.__defaults__, function.__kwdefaults__, function.__closure__, vars(function)]
        if not self._is_user_package(package_of(_defining_module(function))):  # A library made it, as a decorator does.
            return parts
        self._names_in_code |= function_inputs.names_used(code)
        self._note_unknown_imports(function)
        parent_package = function.__globals__.get("__package__")
        imported = [self._run_import(statement, parent_package) for statement in function_inputs.imports_made(code)]
        return [*parts, _global_values(function), imported]

    def _note_unknown_imports(self, function: FunctionType) -> None:
        name = function.__qualname__
        if function_inputs.finds_modules_as_it_runs(function.__code__):
            self.obstacles.append(Obstacle(f"whatever module {name} looks for as it runs", function))
        for package in sorted(function_inputs.possible_hidden_imports(function)):
            if not self._is_user_package(package):
                self.libraries.add(package)
            elif package_files(package):
                description = f"the module '{package}' if {name} imports that (its source is missing or was edited)"
                self.obstacles.append(Obstacle(description, function))

    def _run_import(self, statement: Import, parent_package: str | None) -> Any:
        """Return what an import inside a function will give it. Only a module of the user's is imported now."""
        try:
            name = resolve_name(statement.module, parent_package)
            package = package_of(name)
            if locate(package) is None:
                return None
            self._note_package(package)
            if not self._is_user_package(package):
                return None
            module = import_module(name)
            if not statement.names:
                return [import_module(package), module]
            __import__(name, fromlist=statement.names)  # Some of the names may be submodules.
            return [getattr(module, member) for member in statement.names]
        except Exception as error:  # The function may do without it. If not, the error comes when it runs.
            return type(error).__name__

    def _add_named_submodules(self) -> None:
        """Add each submodule that some code names. That something imported one is not enough for it to count."""
        packages = [definition for definition in self._definitions if isinstance(definition, ModuleType)]
        for package in packages:
            for name in sorted(self._names_in_code & vars(package).keys()):
                if _is_submodule(vars(package), name):
                    self._make_reference(vars(package)[name])


def _defining_module(definition: Any) -> str:
    """Return the module whose code made it. A decorator can give a function the `__module__` of another."""
    if isinstance(definition, FunctionType):
        return str(definition.__globals__.get("__name__", ""))
    return str(definition.__name__ if isinstance(definition, ModuleType) else definition.__module__)


def _is_known_by_name(definition: Any, module: str) -> bool:
    """Say whether a library's `module` really holds it. A closure, or a class made at run time, is not there."""
    if isinstance(definition, ModuleType):
        return True
    if isinstance(definition, FunctionType):
        is_top_level = "<" not in definition.__code__.co_qualname
        return is_top_level or _look_up(module, definition.__qualname__) is definition
    is_written_in_c = not definition.__flags__ & _HEAP_TYPE
    return is_written_in_c or _look_up(module, definition.__qualname__) is definition


def _global_values(function: FunctionType) -> dict[str, Any]:
    namespace = function.__globals__
    names = function_inputs.globals_used(function.__code__)
    if names & _READS_ANY_GLOBAL:
        names |= _members(namespace).keys()
    return {name: namespace[name] for name in sorted(names & namespace.keys())}


def _look_up(module: str, dotted_name: str) -> object:
    with suppress(KeyError, AttributeError):
        return reduce(getattr, dotted_name.split("."), sys.modules[module])
    return None


def _members(namespace: Mapping[str, Any]) -> dict[str, Any]:
    """Return a class's or a module's members, without submodules and the records that Python keeps there."""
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
    """Return a tensor's type, shape and values. Its own pickle holds the address of its storage."""
    values = tensor.detach().cpu().to_dense().contiguous()
    raw_bytes = values.reshape(-1).view(sys.modules["torch"].uint8).numpy()
    return [str(tensor.dtype), list(tensor.shape), tensor.requires_grad, raw_bytes]


def _state_without_ignored_fields(value: Any) -> list[Any] | None:
    """Return a dataclass's state without its folder and the options that don't affect results, if it has any."""
    if not hasattr(type(value), "__dataclass_fields__"):
        return None
    overrides: dict[str, Any] = {name: None for name, option in options_of(value).items() if not option.affects_results}
    overrides.update(with_defaults(value, ModelDefaults).fields_without_folder())
    if not overrides:
        return None
    state = value.__getstate__()
    if not isinstance(state, dict):  # It has slots.
        names = [*value.__dataclass_fields__, *getattr(value, "__dict__", ())]
        state = {name: getattr(value, name, None) for name in names}
    return [state | overrides]
