"""Writes a command's files into a folder of the user's, and never over their work."""

import hashlib
import json
from collections.abc import Iterable, Sequence
from pathlib import Path

from subbench.core.atomic_files import atomic_write
from subbench.core.errors import SubbenchError, cause_of
from subbench.core.hashing import file_digest

_MANIFEST = ".subbench-files.json"


def write_files(folder: Path, files: Sequence[tuple[str, bytes]], renew: Iterable[str]) -> None:
    """Replaces only files that are as subbench wrote them. If any other is in the way, it writes nothing.

    What it wrote earlier in the subfolders `renew` is removed, so that old and new results never lie mixed.
    """
    names = [name.casefold() for name, _ in files]
    for name in {name for name in names if names.count(name) > 1}:
        raise SubbenchError(f"Two outputs would both be the file {name}. Give their axes or subdomains other names.")
    manifest = folder / _MANIFEST
    try:
        ours = dict(json.loads(manifest.read_bytes())) if manifest.exists() else {}
        hashes = {name: hashlib.sha256(content).hexdigest() for name, content in files}
        for name in hashes:
            if (path := folder / name).exists() and file_digest(path) not in (hashes[name], ours.get(name)):
                raise SubbenchError(f"{path} is not as subbench wrote it. Move it away, or give another --to.")
        for path in [path for top in set(renew) for path in (folder / top).rglob("*") if path.is_file()]:
            name = path.relative_to(folder).as_posix()
            if name not in hashes and name in ours and ours.pop(name) == file_digest(path):
                path.unlink()
        for name, content in (*files, (_MANIFEST, json.dumps(ours | hashes, indent=1).encode())):
            with atomic_write(folder / name) as draft:
                draft.write_bytes(content)
    except (OSError, ValueError, TypeError) as error:
        raise SubbenchError(f"Can't write to {folder} ({cause_of(error)}). Give another --to.") from error
