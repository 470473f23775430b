"""Finds a checkpoint, in a local folder or on the Hugging Face hub, and fixes its version."""

import fnmatch
import json
import re
from collections.abc import MutableMapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from subbench.core.errors import SubbenchError, cause_of
from subbench.core.hashing import digest, file_digest
from subbench.data.download import TIMEOUT
from subbench.data.hub import is_not_found

_SMALL_FILES = (".json", ".txt", ".model", ".codes", ".jinja")
_WEIGHTS = ("model*.safetensors", "pytorch_model*.bin")  # The first kind that a checkpoint has is used.


@dataclass(frozen=True)
class Checkpoint:
    """`source` is a hub id, whose `version` is a commit, or a folder, whose `version` hashes its files.

    One that is `trusted` has code of its own, which the user has agreed to run.
    """

    source: str | Path
    version: str
    fine_tuned: bool
    trusted: bool = False

    def download(self, weights: bool = True) -> Path:
        """Its folder, with what the hub has for it. If the hub is out of reach, with what was cached."""
        if isinstance(self.source, Path):
            return self.source
        from huggingface_hub import hf_hub_download

        try:
            files = _hub_files(self.source, self.version)
            heavy = _weights(files)
            # Weights come last, so a cache that has them has all the rest.
            for file in [*_small(files, self.trusted), *(heavy if weights else ())]:
                folder = Path(hf_hub_download(self.source, file, revision=self.version)).parent
        except Exception as error:
            if cached := self._cached():
                return cached
            raise _unavailable(self.source, error) from error
        if not heavy:
            raise SubbenchError("It has no PyTorch weights on the hub. Choose a checkpoint that has.")
        return folder

    def folder(self) -> Path:
        """`download`, but with no call to the hub if the weights are here."""
        return (not self.trusted and self._cached()) or self.download()

    def _cached(self) -> Path | None:
        if isinstance(self.source, Path):
            return self.source
        from huggingface_hub import try_to_load_from_cache

        config = try_to_load_from_cache(self.source, "config.json", revision=self.version)
        return Path(config).parent if isinstance(config, str) and _weights(_names(Path(config).parent)) else None


def find(name: str, revision: str | None, pins: MutableMapping[str, Any], trust: bool = False) -> Checkpoint:
    """A hub checkpoint is noted in `pins`, so that its commit stays the same and later runs need no network."""
    folder = Path(name).expanduser()
    if (folder / "config.json").is_file():
        if revision:
            raise SubbenchError(f"The model '{name}' is a folder, which has no revision. Leave that option out.")
        # Not every file: a folder that `Trainer` wrote also holds gigabytes of optimizer state.
        trusted = trust and _has_code(folder / "config.json")
        files = [*_small(_names(folder), trusted), *_weights(_names(folder))]
        version = digest({file: file_digest(folder / file) for file in files})
        return Checkpoint(folder.resolve(), version, _is_fine_tuned(folder / "config.json"), trusted)
    if folder.exists() or name.startswith((".", "/", "~")) or name.count("/") > 1:
        raise SubbenchError(f"The model '{name}' is no folder with a config.json. Give one that save_pretrained wrote.")
    key = f"hub:{name}@{revision or 'main'}"
    if not _is_pin(pins.get(key)):
        from huggingface_hub import hf_hub_download

        failure = None
        try:
            _hub_files(name, revision)
        except Exception as error:
            failure = error
        try:
            config = Path(hf_hub_download(name, "config.json", revision=revision, local_files_only=bool(failure)))
        except Exception as error:
            raise _unavailable(name, failure or error) from error
        pins[key] = {"commit": config.parent.name, "fine_tuned": _is_fine_tuned(config)}
    found = Checkpoint(name, pins[key]["commit"], pins[key]["fine_tuned"])
    if not (trust and _has_code(found.download(weights=False) / "config.json")):
        return found
    if find(name, revision, {}).version != found.version:  # A store must not choose the code that runs.
        raise SubbenchError(
            f"The store keeps '{name}' at the commit {found.version}, which is not its latest. If you trust the code "
            "there, give that commit as the option revision=."
        )
    return replace(found, trusted=True)


def _is_pin(pin: Any) -> bool:
    """Pins also come from strangers' stores, and a commit becomes part of a path in the cache."""
    return isinstance(pin, dict) and "fine_tuned" in pin and bool(re.fullmatch("[0-9a-f]{40}", str(pin.get("commit"))))


def _names(folder: Path) -> list[str]:
    return [file.name for file in folder.iterdir() if file.is_file()]


def _small(files: list[str], code: bool) -> list[str]:
    return [file for file in files if file.endswith(_SMALL_FILES + (".py",) * code) and not file.startswith(".")]


def _weights(files: list[str]) -> list[str]:
    return next((found for pattern in _WEIGHTS if (found := fnmatch.filter(files, pattern))), [])


def _is_fine_tuned(config: Path) -> bool:
    with suppress(ValueError, AttributeError):  # The loader names what is wrong with such a file.
        return any(
            "ForQuestionAnswering" in name for name in json.loads(config.read_bytes()).get("architectures") or ()
        )
    return False


def _has_code(config: Path) -> bool:
    return b'"auto_map"' in config.read_bytes()


def _hub_files(name: str, revision: str | None) -> list[str]:
    """Fails at once with no network, where a download would keep trying for half a minute."""
    from huggingface_hub import model_info

    siblings = model_info(name, revision=revision, timeout=TIMEOUT).siblings or ()
    return [file.rfilename for file in siblings if "/" not in file.rfilename]


def _unavailable(name: str, error: Exception) -> SubbenchError:
    from huggingface_hub.errors import GatedRepoError, HFValidationError, RevisionNotFoundError

    if isinstance(error, GatedRepoError):
        return SubbenchError(f"The model '{name}' is gated. Accept its terms on the hub, then run `hf auth login`.")
    if isinstance(error, RevisionNotFoundError):
        return SubbenchError(f"The model '{name}' has no such revision. Give a branch, a tag or a commit.")
    if isinstance(error, HFValidationError) or is_not_found(error):
        return SubbenchError(
            f"There is no model '{name}': not in `subbench list`, not as a folder, and not on the Hugging Face "
            "hub. Check the spelling; for a private model, run `hf auth login`."
        )
    return SubbenchError(
        f"Can't download the model '{name}' from the Hugging Face hub ({cause_of(error)}). "
        "Check your network connection, or give a local folder."
    )
