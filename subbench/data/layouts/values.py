"""Turns the values that files hold into text, offsets and lists. Text is never retyped."""

import ast
import datetime
import json
import math
import re
from decimal import Decimal
from typing import Any

from subbench.data.formats.json_scanner import NumberLiteral

NO_NUMBER = ("", "NA", "NaN", "nan")
"""This is how R and NumPy write a number that is missing."""
NO_VALUE = (*NO_NUMBER, "<NA>", "#N/A")
"""This is how they, pandas and Excel write an id, a title or a category that is missing."""

_BOOLEANS = dict.fromkeys(("true", "1", "1.0", "yes"), True) | dict.fromkeys(("false", "0", "0.0", "no"), False)
_WHOLE_NUMBER = re.compile(r"(-?[0-9]{1,12})(?:[.,](?:0{1,2}|0{4,}))?")  # 1.000 may be a thousand.
_START_OF_A_STRUCTURE = re.compile(r"""\s*(?:\{\s*['"]|\[\s*(?:['"{]|\]\s*$))""")
_QUOTED_STRING = re.compile(r"""('(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")""", re.DOTALL)
_NUMPY_WRAPPING = re.compile(r"array\(|np\.\w+\(|,\s*dtype=\w+|\)")
_SPACE_BETWEEN_ITEMS = re.compile(r"(?<=[\d}])\s+(?=[-\d{])")


class ExcelValue(str):
    """The text of a number or date in a spreadsheet, which may not be what was typed."""


def as_text(value: Any, role: str) -> str:
    """Return a text, a number or a date as text. `role`, such as "answer", names the value in a `TypeError`."""
    if isinstance(value, str):
        return value
    if isinstance(value, NumberLiteral):
        return value.text
    if isinstance(value, float):
        return str(value).removesuffix(".0")
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return str(value.date())
    if isinstance(value, int | Decimal | datetime.date | datetime.time):
        return str(value)
    raise TypeError(f"its {role} is {'empty' if value is None else 'no text'}")


def is_missing(value: Any) -> bool:
    """Tell whether a value is None, or the NaN that pandas puts in its place."""
    return value is None or (isinstance(value, float) and math.isnan(value))


def as_context(value: Any) -> str:
    """Return a value as the text of a passage, which must not be blank."""
    context = str(as_text(value, "context"))
    if not context or context.isspace() or is_missing(value):
        raise ValueError("its context is empty")
    return context


def as_boolean(value: Any) -> bool | None:
    """Return what a value such as TRUE, 0 or "yes" says, or None if it says neither."""
    return _BOOLEANS.get(str(value).strip().lower())


def as_offset(value: Any) -> int | None:
    """Return an answer's start, or None if it is empty or negative."""
    offset = value if type(value) is int else _parse_offset(value)
    return None if offset is None or offset < 0 else offset


def _parse_offset(value: Any) -> int | None:
    text = "" if value is None else as_text(value, "answer's start").strip()
    if text in NO_NUMBER:
        return None
    is_whole_float = isinstance(value, float) and value.is_integer()
    match = _WHOLE_NUMBER.fullmatch(str(int(value)) if is_whole_float else text)
    if not match:
        raise ValueError(f"its answer's start is {text[:20]!r}, which is no plain whole number")
    return int(match[1])


def as_offsets(value: Any) -> list[int | None]:
    """Return the starts in a value that is one start, a list of them, or a list that was saved as text."""
    if isinstance(value, str) and value.lstrip().startswith("["):
        value = re.findall(r"[^\s,\[\]]+", value)
    if isinstance(value, (list, tuple)):
        return [as_offset(item) for item in value]
    return [as_offset(value)]


def as_structure(cell: str) -> Any:
    """Return the list or dict that a cell holds as JSON, Python or NumPy prints it, or else the cell itself."""
    if not _START_OF_A_STRUCTURE.match(cell):
        return cell
    try:
        return json.loads(cell, parse_float=NumberLiteral)
    except ValueError:
        source = _rewrite_numpy_as_python(cell.strip())
    try:
        return ast.literal_eval(source)
    except (ValueError, SyntaxError, MemoryError):
        raise ValueError("its answers look like a list, but are neither JSON nor Python") from None


def _rewrite_numpy_as_python(source: str) -> str:
    """NumPy puts no comma between items, and Python would join two strings into one."""
    parts = _QUOTED_STRING.split(source)
    for index in range(0, len(parts), 2):  # These are the parts outside quotes.
        if parts[index].isspace():
            parts[index] = ","
        else:
            parts[index] = _SPACE_BETWEEN_ITEMS.sub(",", _NUMPY_WRAPPING.sub("", parts[index]))
    return "".join(parts)
