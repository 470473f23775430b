"""Finds a checkpoint, in a local folder or on the Hugging Face hub, and fixes its version."""

import json
from collections.abc import MutableMapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from subbench.core.errors import SubbenchError, cause
from subbench.core.fingerprint import digest, file_digest
from subbench.data.hub import HUB_TIMEOUT

_SMALL_FILES = ("*.json", "*.txt", "*.model", "*.codes")
_WEIGHTS = ("model*.safetensors", "pytorch_model*.bin")  # The first kind that a checkpoint has is used.


@dataclass(frozen=True)
class Checkpoint:
    """`source` is a hub id, whose `version` is a commit, or a folder, whose `version` hashes its files."""

    source: str | Path
    version: str
    fine_tuned: bool

    def download(self, weights: bool = True) -> Path:
        """Its folder, with all that the hub has for it. If the hub is out of reach, with what was cached."""
        if isinstance(self.source, Path):
            return self.source
        from huggingface_hub import snapshot_download

        failure = _hub_failure(self.source, self.version)

        def fetch(*patterns: str) -> Path:
            folder = snapshot_download(
                str(self.source),
                revision=self.version,
                allow_patterns=list(patterns),
                ignore_patterns="*/*",
                local_files_only=failure is not None,
            )
            return Path(folder)

        try:
            folder = fetch(*_SMALL_FILES)
            if weights and not any(any(fetch(pattern).glob(pattern)) for pattern in _WEIGHTS):
                raise SubbenchError("it has no PyTorch weights")
        except Exception as error:
            raise _unavailable(self.source, failure or error) from error
        return folder

    def folder(self) -> Path:
        """`download`, but with no call to the hub if the weights are here."""
        if isinstance(self.source, str):
            from huggingface_hub import try_to_load_from_cache

            config = try_to_load_from_cache(self.source, "config.json", revision=self.version)
            if isinstance(config, str) and _weights(Path(config).parent):
                return Path(config).parent
        return self.download()


def find(name: str, revision: str | None, pins: MutableMapping[str, Any]) -> Checkpoint:
    """A hub checkpoint is noted in `pins`, so that its commit stays the same and later runs need no network."""
    folder = Path(name).expanduser()
    if (folder / "config.json").is_file():
        if revision:
            raise SubbenchError(f"The model '{name}' is a folder, which has no revision. Leave that option out.")
        # Not every file: a folder that `Trainer` wrote also holds gigabytes of optimizer state.
        files = sorted([*_weights(folder), *(file for kind in _SMALL_FILES for file in folder.glob(kind))])
        version = digest({file.name: file_digest(file) for file in files})
        return Checkpoint(folder.resolve(), version, _is_fine_tuned(folder / "config.json"))
    if folder.exists() or name.startswith((".", "/", "~")) or name.count("/") > 1:
        raise SubbenchError(f"The model '{name}' is no folder with a config.json. Give one that save_pretrained wrote.")
    key = f"hub:{name}@{revision or 'main'}"
    if key not in pins:
        from huggingface_hub import hf_hub_download

        failure = _hub_failure(name, revision)
        try:
            config = Path(hf_hub_download(name, "config.json", revision=revision, local_files_only=bool(failure)))
        except Exception as error:
            raise _unavailable(name, failure or error) from error
        pins[key] = {"commit": config.parent.name, "fine_tuned": _is_fine_tuned(config)}
    return Checkpoint(name, pins[key]["commit"], pins[key]["fine_tuned"])


def _weights(folder: Path) -> list[Path]:
    return next((files for pattern in _WEIGHTS if (files := list(folder.glob(pattern)))), [])


def _is_fine_tuned(config: Path) -> bool:
    with suppress(ValueError, AttributeError):  # The loader names what is wrong with such a file.
        return any("ForQuestionAnswering" in name for name in json.loads(config.read_bytes()).get("architectures") or ())
    return False


def _hub_failure(name: str, revision: str | None) -> Exception | None:
    """Asks once. A download would keep trying for half a minute."""
    from huggingface_hub import model_info

    try:
        model_info(name, revision=revision, timeout=HUB_TIMEOUT)
    except Exception as error:
        return error
    return None


def _unavailable(name: str, error: Exception) -> SubbenchError:
    from huggingface_hub.errors import GatedRepoError, HFValidationError, RevisionNotFoundError

    if isinstance(error, GatedRepoError):
        return SubbenchError(f"The model '{name}' is gated. Accept its terms on the hub, then run `hf auth login`.")
    if isinstance(error, RevisionNotFoundError):
        return SubbenchError(f"The model '{name}' has no such revision. Give a branch, a tag or a commit.")
    status = getattr(getattr(error, "response", None), "status_code", None)
    if isinstance(error, HFValidationError) or status in (401, 403, 404):
        return SubbenchError(
            f"There is no model '{name}': not in `subbench list`, not as a folder, and not on the Hugging Face "
            "hub. Check the spelling; for a private model, run `hf auth login`."
        )
    return SubbenchError(
        f"Can't download the model '{name}' from the Hugging Face hub ({cause(error)}). "
        "Check your network connection, or give a local folder."
    )
