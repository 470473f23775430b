"""JSON and JSON Lines, whichever a file's name says."""

import json
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, Self

from subbench.data.files import Record, not_text, opened_text, unreadable

_SPACE = re.compile(r"[ \t\r\n\ufeff]*")


class Written(float):
    """A number that is still the text 1.50 if it turns out to be an id or an answer."""

    text: str

    def __new__(cls, text: str) -> Self:
        number = super().__new__(cls, text)
        number.text = text
        return number


def json_values(
    path: Path, encoding: str | None, pairs: Callable[[list[tuple[str, Any]]], Any] | None = None
) -> Iterator[Record]:
    """Each top-level value. Lines that each hold one are read one at a time, which saves memory."""
    decoder = json.JSONDecoder(parse_float=Written, object_pairs_hook=pairs)
    with opened_text(path, encoding) as file:
        for number, line in enumerate(file, 1):
            if "\0" in line[:4]:
                raise not_text(path, encoding)
            try:
                values = _values(decoder, line)
            except (ValueError, RecursionError):
                line += file.read()
                try:
                    values = _values(decoder, line)
                except json.JSONDecodeError as error:
                    place = f"line {number + error.lineno - 1:,} of {path}"
                    fault = ValueError(f"{error.msg.removesuffix(' at')} at column {error.colno:,}")
                    raise unreadable(place, fault, "It must be JSON or JSON Lines.") from error
                except (ValueError, RecursionError) as error:
                    raise unreadable(f"line {number:,} of {path}", error, "") from error
            del line
            yield from ((number + lines_before, value) for lines_before, value in values)


def _values(decoder: json.JSONDecoder, text: str) -> list[Record]:
    """Each with the lines before it."""
    values, counted, lines, end = [], 0, 0, 0
    while (start := _SPACE.match(text, end).end()) < len(text):  # type: ignore[union-attr]
        lines += text.count("\n", counted, counted := start)
        value, end = decoder.raw_decode(text, start)
        values.append((lines, value))
    return values
