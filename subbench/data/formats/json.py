"""Reads the records of a file of JSON or of JSON Lines. Its name need not say which it is."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from subbench.data.formats.json_scanner import JsonScanner, ObjectMaker
from subbench.data.formats.opening import LocatedRecord, open_text, unreadable_error

_WRAPPER_KEYS = frozenset({"data", "predictions"})
"""A file may hold its records under one of these."""
_RECORD_KEYS = frozenset({"id", "qid", "question_id", "example_id", "question"})
"""After one of these, a wrapper's key is just a column of a record."""


def read_json_records(path: Path, encoding: str | None, make_object: ObjectMaker | None) -> Iterator[LocatedRecord]:
    """Yield each top-level value. A list, bare or under a key such as "data", stands for its items."""
    with open_text(path, encoding, newline=None) as file:
        scanner = JsonScanner(file, make_object)
        try:
            while scanner.peek():
                yield from _read_top_level_value(scanner, make_object or dict)
        except json.JSONDecodeError as error:
            cause = ValueError(error.msg.removesuffix(" at").removesuffix(" starting"))
            place = f"line {scanner.count_lines(error.pos):,} of {path}"
            raise unreadable_error(place, cause, "It must be JSON or JSON Lines.") from error
        except UnicodeError:  # This is a ValueError too, but `open_text` has the advice for it.
            raise
        except (ValueError, RecursionError) as error:
            raise unreadable_error(f"line {scanner.count_lines():,} of {path}", error) from error


def _read_top_level_value(scanner: JsonScanner, make_object: ObjectMaker) -> Iterator[LocatedRecord]:
    line = scanner.count_lines()
    if scanner.peek() != "{":
        yield from _read_list_or_value(scanner, line)
        return
    record = scanner.read_small_object(_is_plainly_a_record)
    if record is None:
        yield from _read_wrapper_or_record(scanner, line, make_object)
    else:
        yield "line", line, record


def _is_plainly_a_record(value: dict[str, Any]) -> bool:
    return "question" in value or _WRAPPER_KEYS.isdisjoint(map(str.lower, value))


def _read_list_or_value(scanner: JsonScanner, line: int) -> Iterator[LocatedRecord]:
    if scanner.peek() == "[":
        for number in scanner.walk_list():
            yield "record", number, scanner.read_value()
    else:
        yield "line", line, scanner.read_value()


def _read_wrapper_or_record(scanner: JsonScanner, line: int, make_object: ObjectMaker) -> Iterator[LocatedRecord]:
    """Yield the records that an object wraps, or the object itself if it wraps none."""
    pairs = []
    has_record_key = False
    is_wrapper = False
    for key in scanner.walk_object():
        if key.lower() in _WRAPPER_KEYS and not has_record_key and scanner.peek() in ("[", "{"):
            is_wrapper = True
            yield from _read_list_or_value(scanner, line)
        else:
            has_record_key = has_record_key or key.lower() in _RECORD_KEYS
            pairs.append((key, scanner.read_value()))
    if not is_wrapper:
        yield "line", line, make_object(pairs)
