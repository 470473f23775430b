"""Files of another system's predictions."""

import json
from collections import Counter
from pathlib import Path
from typing import Any

from subbench.core.errors import SubbenchError
from subbench.data.files import expecting, read_text


def read_predictions(path: Path) -> dict[str, str]:
    """`{id: answer}`. A bare number stays the text that it was, and null is no answer."""

    def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        found = dict(pairs)
        if clash := Counter(key for key, value in pairs if found[key] != value):
            raise SubbenchError(f"{path} has different answers for the id '{next(iter(clash))}'. Keep one.")
        return found

    with expecting(path, 'one JSON object of the form {"id": "answer", ...}'):
        content = json.loads(read_text(path), object_pairs_hook=unique, parse_int=str, parse_float=str)
        if not isinstance(content, dict):
            raise TypeError("it is no object")
        for key, answer in content.items():
            if not isinstance(answer, str | None):
                raise TypeError(f"the answer for '{key}' is no text")
            if answer and not answer.isascii() and any("\ud800" <= character <= "\udfff" for character in answer):
                raise ValueError(f"the answer for {key!a} holds half of a surrogate pair")
        return {key: answer or "" for key, answer in content.items()}
