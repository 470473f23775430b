"""SQuAD's two layouts: the nested JSON file, and the hub's flat records."""

import gzip
import json
import zlib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from subbench.core.errors import SubbenchError, cause
from subbench.core.example import Answer, Example


def read_squad(path: Path) -> list[Example]:
    """The examples of a SQuAD JSON file, gzipped if its name ends in `.gz`."""
    try:
        content = path.read_bytes()
        document = json.loads(gzip.decompress(content) if path.suffix == ".gz" else content)
    except (OSError, EOFError, ValueError, zlib.error) as error:
        raise SubbenchError(f"Can't read {path} ({cause(error)}). Replace it with a whole copy.") from error
    try:
        return [
            Example(
                str(question["id"]),
                paragraph["context"],
                question["question"],
                tuple([Answer(answer["text"], answer.get("answer_start")) for answer in question["answers"]]),
                article.get("title") or "",
            )
            for article in document["data"]
            for paragraph in article["paragraphs"]
            for question in paragraph["qas"]
        ]
    except (KeyError, TypeError, AttributeError) as error:
        raise SubbenchError(
            f"{path} is not in SQuAD's layout ({cause(error)}). It needs data > paragraphs > qas > answers."
        ) from error


def from_records(records: Iterable[Mapping[str, Any]]) -> list[Example]:
    """The examples of records with `id, title, context, question, answers{text[], answer_start[]}`."""
    contexts: dict[str, str] = {}  # Questions on one passage share one string.
    return [
        Example(
            str(record["id"]),
            contexts.setdefault(record["context"], record["context"]),
            record["question"],
            tuple(map(Answer, record["answers"]["text"], record["answers"]["answer_start"])),
            record.get("title") or "",
        )
        for record in records
    ]
