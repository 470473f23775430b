"""For `scripts/gpu`: packs under 64 MB for a machine that has torch, transformers and accelerate, but no network."""

import os
import shutil
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

FOLDER = Path(".offline")
_TINY_BERT = "google/bert_uncased_L-2_H-128_A-2"
_TOKENIZERS = ("FacebookAI/roberta-base", "FacebookAI/xlm-roberta-base", "answerdotai/ModernBERT-base")
# subbench needs these, and torch, transformers and accelerate don't bring them.
_WHEELS = (
    "annotated-types",
    "cloudpickle",
    "isal",
    "loky",
    "platformdirs",
    "pluggy",
    "pydantic",
    "pydantic-core",
    "sentencex",
    "tabulate",
    "typing-extensions",
    "typing-inspection",
)


def pack() -> None:
    """Fill `FOLDER` with SQuAD, the tests' checkpoints and some wheels."""
    if "SUBBENCH_DATA" not in os.environ:
        sys.exit("Set SUBBENCH_DATA to a folder that holds SQuAD.")
    shutil.rmtree(FOLDER, ignore_errors=True)
    shutil.copytree(Path(os.environ["SUBBENCH_DATA"]) / "squad", FOLDER / "data" / "squad")
    _download_checkpoints(FOLDER / "hub")
    _download_wheels(FOLDER / "wheels")


def save_random_bert(folder: str) -> None:
    """Write bert-base-uncased with random weights, which is as fast as the real one."""
    import transformers

    transformers.BertModel(transformers.BertConfig()).save_pretrained(folder)
    transformers.AutoTokenizer.from_pretrained(_TINY_BERT).save_pretrained(folder)  # The two share a vocabulary.


def _download_checkpoints(cache: Path) -> None:
    from huggingface_hub import snapshot_download

    snapshot_download(_TINY_BERT, allow_patterns=["*.json", "*.txt", "*.safetensors"], cache_dir=cache)
    tokenizer_files = ["config.json", "tokenizer*.json", "vocab.*", "merges.txt"]
    for hub_id in _TOKENIZERS:
        snapshot_download(hub_id, allow_patterns=tokenizer_files, cache_dir=cache)


def _download_wheels(folder: Path) -> None:
    """They are for x86-64 Linux, and for the Python version in `GPU_PYTHON`."""
    command = [sys.executable, "-m", "pip", "download", "-q", "--no-deps", "--only-binary=:all:", f"--dest={folder}"]
    command.append(f"--python-version={os.environ.get('GPU_PYTHON', '3.12')}")
    command.append("--platform=manylinux2014_x86_64")
    command += [f"--platform=manylinux_2_{minor}_x86_64" for minor in range(17, 40)]
    command += [f"{name}=={version(name)}" for name in _WHEELS]
    subprocess.run(command, check=True)


if __name__ == "__main__":
    if sys.argv[1] == "pack":
        pack()
    else:
        save_random_bert(sys.argv[2])
