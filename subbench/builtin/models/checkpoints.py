"""Finds a checkpoint, in a local folder or on the Hugging Face hub, and pins its version."""

import re
from collections.abc import MutableMapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from subbench.builtin.models.checkpoint_files import CONFIG_FILE, has_custom_code, hash_folder, is_fine_tuned
from subbench.builtin.models.checkpoint_hub import download_checkpoint, download_config, find_whole_copy
from subbench.core.errors import SubbenchError

Pins = MutableMapping[str, Any]


@dataclass(frozen=True)
class Checkpoint:
    """One version of a pretrained model."""

    source: str | Path
    """A hub id, or a folder."""
    version: str
    """The commit on the hub, or a hash of the folder's files."""
    fine_tuned: bool
    trusted: bool = False
    """True if it has code of its own, which the user has agreed to run."""

    def download(self, weights: bool = True) -> Path:
        """Fetch what the cache lacks, and return the folder. If the hub is out of reach, a whole copy will do."""
        if isinstance(self.source, Path):
            return self.source
        return download_checkpoint(self.source, self.version, with_weights=weights, with_code=self.trusted)

    def folder(self) -> Path:
        """Return the folder, and ask the hub only if the cache has no whole copy."""
        # A copy that was fetched before the checkpoint was trusted lacks its code.
        if isinstance(self.source, Path) or self.trusted:
            return self.download()
        return find_whole_copy(self.source, self.version) or self.download()


def find_checkpoint(name: str, revision: str | None, pins: Pins, trust_code: bool = False) -> Checkpoint:
    """Return the checkpoint of a folder or a hub id.

    A hub checkpoint is noted in `pins`, so that its commit stays the same and later runs need no network.
    """
    folder = Path(name).expanduser()
    if (folder / CONFIG_FILE).is_file():
        if revision:
            raise SubbenchError(f"The model '{name}' is a folder, which has no revision. Leave that option out.")
        return _read_folder(folder, trust_code)
    looks_like_a_path = name.startswith((".", "/", "~")) or name.count("/") > 1
    if folder.exists() or looks_like_a_path:
        raise SubbenchError(f"The model '{name}' is no folder with a config.json. Give one that save_pretrained wrote.")
    checkpoint = _pin_hub_checkpoint(name, revision, pins)
    if trust_code and has_custom_code(checkpoint.download(weights=False) / CONFIG_FILE):
        _check_commit_was_asked_for(name, revision, checkpoint.version)
        return replace(checkpoint, trusted=True)
    return checkpoint


def _read_folder(folder: Path, trust_code: bool) -> Checkpoint:
    trusted = trust_code and has_custom_code(folder / CONFIG_FILE)
    version = hash_folder(folder, with_code=trusted)
    return Checkpoint(folder.resolve(), version, is_fine_tuned(folder / CONFIG_FILE), trusted)


def _pin_hub_checkpoint(hub_id: str, revision: str | None, pins: Pins) -> Checkpoint:
    key = f"hub:{hub_id}@{revision or 'main'}"
    if not _is_valid_pin(pins.get(key)):
        config_file = download_config(hub_id, revision)
        pins[key] = {"commit": config_file.parent.name, "fine_tuned": is_fine_tuned(config_file)}
    return Checkpoint(hub_id, pins[key]["commit"], pins[key]["fine_tuned"])


def _is_valid_pin(pin: Any) -> bool:
    """Pins also come from strangers' stores, and a commit becomes part of a path in the cache."""
    if not isinstance(pin, dict) or "fine_tuned" not in pin:
        return False
    return re.fullmatch("[0-9a-f]{40}", str(pin.get("commit"))) is not None


def _check_commit_was_asked_for(hub_id: str, revision: str | None, pinned_commit: str) -> None:
    """A store's pin must not choose the code that runs."""
    if _pin_hub_checkpoint(hub_id, revision, pins={}).version != pinned_commit:
        raise SubbenchError(
            f"The store keeps '{hub_id}' at the commit {pinned_commit}, which is not its latest. If you trust the code "
            "there, give that commit as the option revision=."
        )
