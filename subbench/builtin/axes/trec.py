"""TREC's questions, labelled with their types by Li and Roth (2002)."""

import re
from pathlib import Path

from subbench.core.errors import SubbenchError
from subbench.data.download import Download
from subbench.data.formats.opening import numbered_lines

TYPES = ("HUM", "LOC", "ENTY", "DESC", "NUM", "ABBR")
_SITE = "https://cogcomp.seas.upenn.edu/Data/QA/QC"
TRAIN = Download("trec/train_5500.label", f"{_SITE}/train_5500.label", "073462e3fcefaae31e00edb1f18d2d02")
TEST = Download("trec/TREC_10.label", f"{_SITE}/TREC_10.label", "323a3554401d86e650717e2d2f942589")


def read_trec(path: Path) -> list[tuple[str, str]]:
    """Each question, with its punctuation set as people write it, and its coarse type."""
    labelled = []
    for number, line in numbered_lines(path, "latin-1"):
        if found := re.fullmatch(rf"({'|'.join(TYPES)}):\w+ (.+)", line):
            labelled.append((_unspaced(found[2]), found[1]))
        else:
            raise SubbenchError(f"Line {number:,} of {path} is no TREC question. Use the original file.")
    if not labelled:
        raise SubbenchError(f"{path} is empty. Use the original file.")
    return labelled


def _unspaced(question: str) -> str:
    question = re.sub(r"`` ?| ?''", '"', question)
    return re.sub(r" (?=[?.,;:!%)](?!\w)|n't\b|'(?:s|re|ve|ll|d|m|t)?(?!\w))|(?<=[($]) ", "", question)
