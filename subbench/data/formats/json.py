"""JSON and JSON Lines, whichever a file's name says."""

import json
import re
from collections.abc import Callable, Iterator
from itertools import count
from pathlib import Path
from typing import IO, Any, Self

from subbench.data.formats.opening import LocatedRecord, not_text, open_text, unreadable_error

Pairs = Callable[[list[tuple[str, Any]]], Any]
"""What makes an object of its keys and values."""

_SOLID = re.compile(r"[^ \t\n\ufeff]")
_WRAPPERS = frozenset({"data", "predictions"})
_OF_A_RECORD = frozenset({"id", "qid", "question_id", "example_id", "question"})
_CHUNK = 1 << 22
_LONGEST_TOKEN = 32


class NumberLiteral(float):
    """A number that is still the text 1.50 if it turns out to be an id or an answer."""

    text: str

    def __new__(cls, text: str) -> Self:
        number = super().__new__(cls, text)
        number.text = text
        return number


def json_records(path: Path, encoding: str | None, pairs: Pairs = dict) -> Iterator[LocatedRecord]:
    """Each top-level value. A list, bare or under a key such as "data", stands for its items."""
    with open_text(path, encoding, newline=None) as file:
        scanner = _Scanner(file, pairs)
        try:
            while mark := scanner.peek():
                if mark == "\0" or "\0" in scanner.text[:2]:
                    raise not_text(path, encoding)
                yield from scanner.items() if mark == "[" else scanner.record()
        except json.JSONDecodeError as error:
            fault = ValueError(error.msg.removesuffix(" at").removesuffix(" starting"))
            place = f"line {scanner.line(error.pos):,} of {path}"
            raise unreadable_error(place, fault, "It must be JSON or JSON Lines.") from error
        except UnicodeError:
            raise
        except (ValueError, RecursionError) as error:
            raise unreadable_error(f"line {scanner.line():,} of {path}", error, "") from error


class _Scanner:
    """Holds a few megabytes of a file at a time. With one emoji in it, all its text would take four bytes a letter."""

    def __init__(self, file: IO[str], pairs: Pairs) -> None:
        self._file, self._pairs = file, pairs
        self._decoder = json.JSONDecoder(parse_float=NumberLiteral, object_pairs_hook=None if pairs is dict else pairs)
        self.text, self._at = "", 0
        self._lines, self._counted = 1, 0

    def line(self, at: int | None = None) -> int:
        """The number of the line that holds a place which is not behind us."""
        self._lines += self.text.count("\n", self._counted, upto := self._at if at is None else at)
        self._counted = upto
        return self._lines

    def peek(self) -> str:
        """The next character that is no space; empty at the end."""
        while not (found := _SOLID.search(self.text, self._at)):
            self._at = len(self.text)
            if not self._more():
                return ""
        self._at = found.start()
        return found[0]

    def items(self) -> Iterator[LocatedRecord]:
        for number in self._members("]"):
            yield "record", number, self._value()

    def record(self) -> Iterator[LocatedRecord]:
        line = self.line()
        if len(self.text) - self._at < _CHUNK // 2:  # So that a line is seldom cut.
            self._more()
        try:
            value, end = self._decoder.raw_decode(self.text, self._at)
        except json.JSONDecodeError:  # The text in hand may end within it.
            value, end = None, 0
        if isinstance(value, dict) and ("question" in value or _WRAPPERS.isdisjoint(map(str.lower, value))):
            self._at = end
            yield "line", line, value
            return
        if self.peek() != "{":
            yield "line", line, self._value()
            return
        pairs, unwrapped = list[tuple[str, Any]](), False
        for _ in self._members("}"):
            if not isinstance(key := self._value(), str):
                raise json.JSONDecodeError("Expecting a name in quotes", self.text, self._at)
            self._take(":")
            wraps = key.lower() in _WRAPPERS and _OF_A_RECORD.isdisjoint(known.lower() for known, _ in pairs)
            if wraps and self.peek() in ("[", "{"):
                unwrapped = True
                yield from self.items() if self.peek() == "[" else [("line", line, self._value())]
            else:
                pairs.append((key, self._value()))
        if not unwrapped:
            yield "line", line, self._pairs(pairs)

    def _members(self, closing: str) -> Iterator[int]:
        """Counts those of the list or object that opens here. The caller reads each."""
        self._at += 1
        if self.peek() == closing:
            self._at += 1
            return
        for number in count(1):
            yield number
            if self._take("," + closing) == closing:
                return

    def _take(self, marks: str) -> str:
        if not (mark := self.peek()) or mark not in marks:
            raise json.JSONDecodeError(f"Expecting {' or '.join(map(repr, marks))}", self.text, self._at)
        self._at += 1
        return mark

    def _value(self) -> Any:
        self.peek()
        while True:
            try:
                value, end = self._decoder.raw_decode(self.text, self._at)
            except json.JSONDecodeError as error:
                cut = error.msg.startswith("Unterminated") or error.pos > len(self.text) - _LONGEST_TOKEN
                if not (cut and self._more()):
                    raise
            else:
                if end < len(self.text) - _LONGEST_TOKEN or not self._more():  # A number may go on.
                    self._at = end
                    return value

    def _more(self) -> bool:
        if more := self._file.read(max(_CHUNK, len(self.text) - self._at)):
            self.line()
            self.text, self._at, self._counted = self.text[self._at :] + more, 0, 0
        return bool(more)
