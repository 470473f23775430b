"""Walks through a JSON file a value at a time, holding only a few megabytes of its text.

`json.load` needs the whole text, at four bytes a character once there is one emoji in it. The streaming parsers refuse
the NaN that Python writes, and name no line in their errors. So this only cuts the text up, and `json` parses it.
"""

import json
import re
from collections.abc import Callable, Iterator
from itertools import count
from typing import IO, Any, Self

ObjectMaker = Callable[[list[tuple[str, Any]]], Any]
"""Makes a JSON object's value from its keys and values, as `dict` does."""

_NO_SPACE = re.compile(r"[^ \t\n\ufeff]")
_CHUNK_CHARACTERS = 1 << 22
_LONGEST_TOKEN = 32


class NumberLiteral(float):
    """A number that is still the text 1.50 if it turns out to be an id or an answer."""

    text: str

    def __new__(cls, text: str) -> Self:
        number = super().__new__(cls, text)
        number.text = text
        return number


class JsonScanner:
    """Reads on from a position in a file. What is no JSON raises `json.JSONDecodeError`."""

    def __init__(self, file: IO[str], make_object: ObjectMaker | None) -> None:
        self._file = file
        self._decoder = json.JSONDecoder(parse_float=NumberLiteral, object_pairs_hook=make_object)
        self._text = ""
        self._position = 0
        self._line = 1
        self._lines_counted_to = 0

    def count_lines(self, position: int | None = None) -> int:
        """Return the number of the current line, or of the line of an error's position."""
        if position is None:
            position = self._position
        self._line += self._text.count("\n", self._lines_counted_to, position)
        self._lines_counted_to = position
        return self._line

    def peek(self) -> str:
        """Move to the next character that is no space, and return it. At the end of the file, return ""."""
        while True:
            match = _NO_SPACE.search(self._text, self._position)
            if match:
                self._position = match.start()
                return match[0]
            self._position = len(self._text)
            if not self._read_more():
                return ""

    def read_value(self) -> Any:
        """Read the next value, however long it is."""
        self.peek()
        while True:
            safe_end = len(self._text) - _LONGEST_TOKEN  # After this, a token such as a number may have been cut.
            try:
                value, end = self._decoder.raw_decode(self._text, self._position)
            except json.JSONDecodeError as error:
                may_be_cut = error.msg.startswith("Unterminated") or error.pos > safe_end
                if may_be_cut and self._read_more():
                    continue
                raise
            if end < safe_end or not self._read_more():
                self._position = end
                return value

    def read_small_object(self, is_wanted: Callable[[dict[str, Any]], bool]) -> dict[str, Any] | None:
        """Read the next value if it is an object within the text in hand that `is_wanted`. Else stay, and return None.

        This is much faster than reading it key by key.
        """
        if len(self._text) - self._position < _CHUNK_CHARACTERS // 2:
            self._read_more()
        try:
            value, end = self._decoder.raw_decode(self._text, self._position)
        except json.JSONDecodeError:
            return None
        if not (isinstance(value, dict) and is_wanted(value)):
            return None
        self._position = end
        return value

    def walk_list(self) -> Iterator[int]:
        """Yield the number of each item of the next list. The caller must read the item."""
        return self._walk_members("[", "]")

    def walk_object(self) -> Iterator[str]:
        """Yield each key of the next object. The caller must read its value."""
        for _ in self._walk_members("{", "}"):
            key = self.read_value()
            if not isinstance(key, str):
                raise json.JSONDecodeError("Expecting a name in quotes", self._text, self._position)
            self._read_mark(":")
            yield key

    def _walk_members(self, opening: str, closing: str) -> Iterator[int]:
        self._read_mark(opening)
        if self.peek() == closing:
            self._read_mark(closing)
            return
        for number in count(1):
            yield number
            if self._read_mark(",", closing) == closing:
                return

    def _read_mark(self, *expected_marks: str) -> str:
        mark = self.peek()
        if mark not in expected_marks:
            message = f"Expecting {' or '.join(map(repr, expected_marks))}"
            raise json.JSONDecodeError(message, self._text, self._position)
        self._position += 1
        return mark

    def _read_more(self) -> bool:
        """Drop the text that is behind, and at least double what is ahead. Return False at the end of the file."""
        more = self._file.read(max(_CHUNK_CHARACTERS, len(self._text) - self._position))
        if not more:
            return False
        self.count_lines()
        self._text = self._text[self._position :] + more
        self._position = 0
        self._lines_counted_to = 0
        return True
