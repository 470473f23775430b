"""Hashes that name things by their contents."""

import hashlib
import inspect
import json
import sys
from dataclasses import fields, is_dataclass
from pathlib import Path
from types import CodeType
from typing import Any

from subbench.core.options import option_values


def digest(*values: Any) -> str:
    """A 128-bit name for JSON values."""
    text = json.dumps(values, sort_keys=True, default=_stable)
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def identity(component: object, fingerprint: object) -> str:
    """Covers a component's own fingerprint and options; unless it is subbench's, its source and plain fields too."""
    held = [value for value in getattr(component, "__dict__", {}).values() if inspect.isfunction(value)]
    sources = [source for code in (*type(component).__mro__, *held) if (source := _source(code))]
    if sources:
        names = [field.name for field in fields(component)] if is_dataclass(component) else ["name"]
        sources.append({name: value for name in names if _is_plain(value := getattr(component, name, None))})
    return digest(fingerprint, option_values(component), sources)


def _is_plain(value: object) -> bool:
    return all(map(_is_plain, value)) if isinstance(value, tuple) else isinstance(value, str | int | float | Path)


def _source(code: Any) -> Any:
    package = code.__module__.partition(".")[0]
    if package == "subbench" or package in sys.stdlib_module_names:
        return None
    module = sys.modules.get(package)
    files = [file for folder in getattr(module, "__path__", ()) for file in sorted(Path(folder).rglob("*.py"))]
    if not files and (file := Path(getattr(module, "__file__", None) or "")).is_file():
        files = [file]
    if files:
        return [code.__qualname__, *map(file_digest, files)]
    # Code that was typed into a notebook has no file.
    members = vars(code).values() if inspect.isclass(code) else [code]
    return [code.__qualname__, *(member.__code__ for member in members if inspect.isfunction(member))]


def _stable(value: Any) -> Any:
    if isinstance(value, CodeType):
        return [value.co_code.hex(), value.co_consts, value.co_names]
    if isinstance(value, set | frozenset):
        return sorted(map(repr, value))
    return repr(value)
