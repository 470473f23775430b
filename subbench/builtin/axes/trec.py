"""Reads TREC's questions, which Li and Roth (2002) labelled with their types."""

import re
from pathlib import Path

from subbench.core.errors import SubbenchError
from subbench.data.download import Download
from subbench.data.formats.opening import open_text

TYPES = ("HUM", "LOC", "ENTY", "DESC", "NUM", "ABBR")
_SITE = "https://cogcomp.seas.upenn.edu/Data/QA/QC"
TRAIN = Download("trec/train_5500.label", f"{_SITE}/train_5500.label", "073462e3fcefaae31e00edb1f18d2d02")
TEST = Download("trec/TREC_10.label", f"{_SITE}/TREC_10.label", "323a3554401d86e650717e2d2f942589")

_LABELLED_QUESTION = re.compile(rf"(?P<type>{'|'.join(TYPES)}):\w+ (?P<question>.+)")
_TOKENIZED_QUOTE = re.compile(r"`` ?| ?''")
_SPACE_BEFORE_A_MARK = re.compile(r" (?=[?.,;:!%)](?!\w)|n't\b|'(?:s|re|ve|ll|d|m|t)?(?!\w))")
_SPACE_AFTER_A_MARK = re.compile(r"(?<=[($]) ")


def read_trec(path: Path) -> list[tuple[str, str]]:
    """Return each question with its coarse type."""
    labelled_questions = []
    with open_text(path, "latin-1") as file:
        for number, line in enumerate(file, 1):
            if line.isspace():
                continue
            match = _LABELLED_QUESTION.fullmatch(line.strip())
            if not match:
                raise SubbenchError(f"Line {number:,} of {path} is no TREC question. Use the original file.")
            labelled_questions.append((_detokenize(match["question"]), match["type"]))
    if not labelled_questions:
        raise SubbenchError(f"{path} is empty. Use the original file.")
    return labelled_questions


def _detokenize(question: str) -> str:
    """Set a question's punctuation as people write it. TREC has spaces around each mark."""
    question = _TOKENIZED_QUOTE.sub('"', question)
    question = _SPACE_BEFORE_A_MARK.sub("", question)
    return _SPACE_AFTER_A_MARK.sub("", question)
