"""Writes a command's files into a folder of the user's, and never over their work."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from subbench.core.atomic_files import atomic_write
from subbench.core.errors import SubbenchError, cause_of
from subbench.core.hashing import file_digest

_MANIFEST = ".subbench-files.json"
"""It has the hash of each file that subbench has written in its folder."""


def write_files(folder: Path, files: Sequence[tuple[str, bytes]], renew: Iterable[str]) -> None:
    """Write the files, replacing only those that are as subbench wrote them. If any other is in the way, write none.

    What it wrote earlier in the subfolders `renew` is removed, so that old and new results never lie mixed.
    """
    _check_names_differ(name for name, _ in files)
    new_hashes = {name: hashlib.sha256(content).hexdigest() for name, content in files}
    try:
        manifest = _read_manifest(folder)
        _check_nothing_is_in_the_way(folder, new_hashes, manifest)
        for name in _list_files(folder, subfolders=set(renew)):
            if name in manifest and name not in new_hashes:
                _remove_if_unchanged(folder / name, manifest.pop(name))
        for name, content in files:
            _write(folder / name, content)
        _write(folder / _MANIFEST, json.dumps(manifest | new_hashes, indent=1).encode())
    except (OSError, ValueError, TypeError) as error:
        raise SubbenchError(f"Can't write to {folder} ({cause_of(error)}). Give another --to.") from error


def _check_names_differ(names: Iterable[str]) -> None:
    """Some file systems take two names that differ only in case for one."""
    counts = Counter(name.casefold() for name in names)
    repeated = [name for name, count in counts.items() if count > 1]
    if repeated:
        raise SubbenchError(
            f"Two outputs would both be the file {repeated[0]}. Give their axes or subdomains other names."
        )


def _read_manifest(folder: Path) -> dict[str, str]:
    path = folder / _MANIFEST
    return dict(json.loads(path.read_bytes())) if path.exists() else {}


def _check_nothing_is_in_the_way(folder: Path, new_hashes: Mapping[str, str], manifest: Mapping[str, str]) -> None:
    for name, new_hash in new_hashes.items():
        path = folder / name
        if path.exists() and file_digest(path) not in (new_hash, manifest.get(name)):
            raise SubbenchError(f"{path} is not as subbench wrote it. Move it away, or give another --to.")


def _list_files(folder: Path, subfolders: Iterable[str]) -> list[str]:
    """Return the files in the subfolders, by their names in the manifest."""
    paths: list[Path] = []
    for subfolder in subfolders:
        paths += (folder / subfolder).rglob("*")
    return [path.relative_to(folder).as_posix() for path in paths if path.is_file()]


def _remove_if_unchanged(path: Path, written_hash: str) -> None:
    if file_digest(path) == written_hash:
        path.unlink()


def _write(path: Path, content: bytes) -> None:
    with atomic_write(path) as temporary:
        temporary.write_bytes(content)
