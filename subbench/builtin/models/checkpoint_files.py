"""Tells which of a checkpoint's files matter, and what they say, without importing transformers."""

import fnmatch
import json
from collections.abc import Sequence
from pathlib import Path

from subbench.core.hashing import digest, file_digest

CONFIG_FILE = "config.json"

_SMALL_FILE_SUFFIXES = (".json", ".txt", ".model", ".codes", ".jinja")
# transformers prefers the first of each pair.
_WEIGHT_PATTERNS = ("model*.safetensors", "pytorch_model*.bin")
_UNSHARDED_WEIGHTS = ("model.safetensors", "pytorch_model.bin")
# All the files of any one of these sets make a tokenizer.
_TOKENIZER_FILE_SETS = (["tokenizer.json"], ["vocab.txt"], ["vocab.json", "merges.txt"], ["*.model"], ["tekken.json"])


def small_file_suffixes(with_code: bool) -> tuple[str, ...]:
    """Return the endings of all the files that are loaded besides the weights, such as the tokenizer's."""
    return (*_SMALL_FILE_SUFFIXES, ".py") if with_code else _SMALL_FILE_SUFFIXES


def select_weight_files(file_names: Sequence[str]) -> list[str]:
    """Return the weights in one format, since many checkpoints have the same weights in several."""
    for pattern in _WEIGHT_PATTERNS:
        weight_files = fnmatch.filter(file_names, pattern)
        if weight_files:
            return weight_files
    return []


def hash_folder(folder: Path, with_code: bool) -> str:
    """Hash the files that are loaded. A folder that `Trainer` wrote also holds gigabytes of optimizer state."""
    file_names = _list_files(folder)
    suffixes = small_file_suffixes(with_code)
    small_files = [name for name in file_names if name.endswith(suffixes) and not name.startswith(".")]
    return digest({name: file_digest(folder / name) for name in small_files + select_weight_files(file_names)})


def has_weights_and_tokenizer(folder: Path) -> bool:
    """Return False for what an interrupted download leaves, or another program's download of some of the files."""
    return _has_all_weights(folder) and _has_tokenizer(folder)


def is_fine_tuned(config_file: Path) -> bool:
    """Return whether the checkpoint was saved with a span head."""
    try:
        architectures = json.loads(config_file.read_bytes()).get("architectures") or ()
    except (ValueError, AttributeError):  # The loader names what is wrong with such a file.
        return False
    return any("ForQuestionAnswering" in architecture for architecture in architectures)


def has_custom_code(config_file: Path) -> bool:
    return b'"auto_map"' in config_file.read_bytes()


def _has_all_weights(folder: Path) -> bool:
    """Only the format that transformers would load counts."""
    for name in _UNSHARDED_WEIGHTS:
        if (folder / name).is_file():
            return True
        index_file = folder / f"{name}.index.json"
        if index_file.is_file():
            shards = set(json.loads(index_file.read_bytes())["weight_map"].values())
            return all((folder / shard).is_file() for shard in shards)
    return False


def _has_tokenizer(folder: Path) -> bool:
    file_names = _list_files(folder)
    for patterns in _TOKENIZER_FILE_SETS:  # noqa: SIM110 (`any` around `all` is harder to read)
        if all(fnmatch.filter(file_names, pattern) for pattern in patterns):
            return True
    return False


def _list_files(folder: Path) -> list[str]:
    return [file.name for file in folder.iterdir() if file.is_file()]
