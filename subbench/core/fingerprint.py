"""Hashes that name things by their contents."""

import hashlib
import inspect
import json
import sys
from collections.abc import Iterable, Iterator
from dataclasses import fields, is_dataclass
from pathlib import Path
from types import CodeType
from typing import Any

from subbench.core.blame import code_of
from subbench.core.modules import package_of, source_files
from subbench.core.options import option_values, options_of
from subbench.core.plugin_files import LOADED, PluginFile
from subbench.core.registry import KINDS


def digest(*values: Any) -> str:
    """A 128-bit name for JSON values."""
    text = json.dumps(values, sort_keys=True, default=_stable)
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def identity(kind: str, component: object, fingerprint: object) -> str:
    """Covers a component's own fingerprint and options; unless it is subbench's, its source and plain fields too."""
    hook = KINDS[kind].hook
    sources = [source for code in code_of(component) if (source := _source(code, component, hook))]
    if sources:
        names = (
            [field.name for field in fields(component)]
            if is_dataclass(component)
            else ["name", *getattr(component, "__dict__", ())]
        )
        sources.append({name: value for name, value in _state(component, names).items() if _is_plain(value)})
    return digest(fingerprint, option_values(component), sources)


def package_digests(package: str) -> list[str]:
    """Of each source file of a package or script that has been imported."""
    module = sys.modules.get(package)
    return list(map(file_digest, source_files(getattr(module, "__file__", None), getattr(module, "__path__", None))))


def _state(component: object, names: Iterable[str]) -> dict[str, Any]:
    idle = options_of(component).keys() - option_values(component).keys()
    return {name: getattr(component, name, None) for name in names if name not in idle}


def _is_plain(value: object) -> bool:
    return all(map(_is_plain, value)) if isinstance(value, tuple) else isinstance(value, str | int | float | Path)


def _part_of_file(file: PluginFile, code: Any, component: object, hook: str) -> Any:
    """Unless a component is a plain class with plain values, the hook that built it has a part in it too."""
    state = _state(component, getattr(component, "__dict__", ()))
    plain = {name: value for name, value in state.items() if value is None or _is_plain(value)}
    own = all(name in plain or hasattr(state[name], "covered_by_fingerprint") for name in state)
    in_file = code.__module__ == file.module.__name__
    whole_story = own and in_file and hasattr(component, "__dict__") and "<" not in code.__qualname__
    return [code.__qualname__, plain, file.part([code.__qualname__.partition(".")[0]], hook, not whole_story)]


def _source(code: Any, component: object, hook: str) -> Any:
    package = package_of(code.__module__)
    if package in LOADED:
        return _part_of_file(LOADED[package], code, component, hook)
    if package == "subbench" or package in sys.stdlib_module_names:
        return None
    if digests := package_digests(package):
        return [code.__qualname__, *digests]
    # Code that was typed into a notebook has no file.
    return [code.__qualname__, *_typed(code, set())]


def _typed(code: Any, seen: set[Any]) -> Iterator[Any]:
    """The code of a class or function, and the constants and other such code that it names."""
    seen.add(code)
    for member in filter(inspect.isfunction, vars(code).values() if inspect.isclass(code) else [code]):
        yield member.__code__
        for name in sorted(_names(member.__code__) & member.__globals__.keys()):
            if _is_plain(value := member.__globals__[name]):
                yield value
            elif (inspect.isfunction(value) or inspect.isclass(value)) and value.__module__ == code.__module__:
                yield from () if value in seen else _typed(value, seen)


def _names(code: CodeType) -> set[str]:
    return set(code.co_names).union(*(_names(inner) for inner in code.co_consts if isinstance(inner, CodeType)))


def _stable(value: Any) -> Any:
    if isinstance(value, CodeType):
        return [value.co_code.hex(), value.co_consts, value.co_names]
    if isinstance(value, set | frozenset):
        return sorted(map(repr, value))
    return repr(value)
