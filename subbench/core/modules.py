"""The modules and files of a package."""

import sys
from collections.abc import Iterable
from pathlib import Path


def package_of(module: str) -> str:
    return module.partition(".")[0]


def modules_of(package: str) -> list[str]:
    """Those that have been imported."""
    return [name for name in sys.modules if package_of(name) == package]


def source_files(origin: str | None, folders: Iterable[str] | None) -> list[Path]:
    """All in a package's `folders`, or else the one file of a module or script."""
    files = [file for folder in folders or () for file in sorted(Path(folder).rglob("*.py"))]
    return files or ([Path(origin)] if origin and Path(origin).is_file() else [])
