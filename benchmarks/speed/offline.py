"""For `scripts/gpu`: packs under 64 MB for a machine that has torch, transformers and accelerate, but no network."""

import os
import shutil
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

FOLDER = Path(".offline")
_TINY = "google/bert_uncased_L-2_H-128_A-2"
_TOKENIZERS = ("FacebookAI/roberta-base", "FacebookAI/xlm-roberta-base", "answerdotai/ModernBERT-base")
_WHEELS = (
    *("annotated-types", "cloudpickle", "loky", "platformdirs", "pluggy", "pydantic", "pydantic-core"),
    *("isal", "sentencex", "tabulate", "typing-extensions", "typing-inspection"),
)


def pack() -> None:
    """The wheels are for x86-64 Linux, and for the Python version in `GPU_PYTHON`."""
    from huggingface_hub import snapshot_download

    if "SUBBENCH_DATA" not in os.environ:
        sys.exit("Set SUBBENCH_DATA to a folder that holds SQuAD.")
    shutil.rmtree(FOLDER, ignore_errors=True)
    shutil.copytree(Path(os.environ["SUBBENCH_DATA"]) / "squad", FOLDER / "data" / "squad")
    snapshot_download(_TINY, allow_patterns=["*.json", "*.txt", "*.safetensors"], cache_dir=FOLDER / "hub")
    for name in _TOKENIZERS:
        files = ["config.json", "tokenizer*.json", "vocab.*", "merges.txt"]
        snapshot_download(name, allow_patterns=files, cache_dir=FOLDER / "hub")
    platforms = [f"--platform=manylinux_2_{minor}_x86_64" for minor in range(17, 40)]
    target = ["--only-binary=:all:", f"--python-version={os.environ.get('GPU_PYTHON', '3.12')}", *platforms]
    wheels = [f"{name}=={version(name)}" for name in _WHEELS]
    download = ["pip", "download", "-q", "--no-deps", f"--dest={FOLDER / 'wheels'}", "--platform=manylinux2014_x86_64"]
    subprocess.run([sys.executable, "-m", *download, *target, *wheels], check=True)


def randomize(folder: str) -> None:
    """bert-base-uncased with random weights, which is as fast as the real one. The tiny BERT has its vocabulary."""
    import transformers

    transformers.BertModel(transformers.BertConfig()).save_pretrained(folder)
    transformers.AutoTokenizer.from_pretrained(_TINY).save_pretrained(folder)


if __name__ == "__main__":
    pack() if sys.argv[1] == "pack" else randomize(sys.argv[2])
