"""The public datasets."""

import os
from dataclasses import dataclass
from pathlib import Path

from subbench.core.contracts import Split
from subbench.core.errors import SubbenchError
from subbench.core.example import Example
from subbench.data.hub import read_hub
from subbench.data.squad import read_squad


@dataclass(frozen=True)
class Squad:
    """SQuAD 1.1: questions on Wikipedia paragraphs (Rajpurkar et al. 2016)."""

    name: str = "squad"

    def load(self, split: Split) -> list[Example]:
        if path := _local("squad/train-v1.1.json.gz" if split == "train" else "squad/dev-v1.1.json.gz"):
            return read_squad(path)
        advice = ", or set SUBBENCH_DATA to a folder that holds it"
        return read_hub("rajpurkar/squad", "train" if split == "train" else "validation", advice)


def _local(file: str) -> Path | None:
    """The file in the folder `SUBBENCH_DATA`, gzipped or not; None if that is unset."""
    if not (folder := os.environ.get("SUBBENCH_DATA")):
        return None
    wanted = Path(folder).expanduser() / file
    for path in (wanted, wanted.with_name(wanted.name.removesuffix(".gz"))):
        if path.is_file():
            return path
    raise SubbenchError(f"SUBBENCH_DATA is set, but there is no {wanted}. Put the file there, or unset it.")
