"""From the values that files hold to text, offsets and lists. Text is never retyped."""

import ast
import datetime
import json
import re
from decimal import Decimal
from typing import Any

from subbench.data.formats.json import NumberLiteral

NO_NUMBER = ("", "NA", "NaN", "nan")
"""How R and NumPy write a number that is missing."""
_WHOLE = re.compile(r"(-?[0-9]{1,12})(?:[.,](?:0{1,2}|0{4,}))?")  # 1.000 may be a thousand.
_STRING = re.compile(r"""('(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")""", re.DOTALL)
_NUMPY = re.compile(r"array\(|np\.\w+\(|,\s*dtype=\w+|\)")
_LIST = re.compile(r"""\s*(?:\{\s*['"]|\[\s*(?:['"{]|\]\s*$))""")


class ExcelValue(str):
    """The text of a number or date in a spreadsheet, which may not be what was typed."""


def as_text(value: Any, what: str) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, NumberLiteral):
        return value.text
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        value = value.date()
    if not isinstance(value, int | float | Decimal | datetime.date | datetime.time):
        raise TypeError(f"its {what} is {'empty' if value is None else 'no text'}")
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def as_offset(value: Any) -> int | None:
    """An empty or negative one is none."""
    if type(value) is not int:
        if value is None or (text := as_text(value, "answer's start").strip()) in NO_NUMBER:
            return None
        if not (
            found := _WHOLE.fullmatch(str(int(value)) if isinstance(value, float) and value.is_integer() else text)
        ):
            raise ValueError(f"its answer's start is {text[:20]!r}, which is no plain whole number")
        value = int(found[1])
    return value if value >= 0 else None


def as_switch(value: Any) -> bool:
    return str(value).strip().lower() in ("true", "1", "1.0", "yes")


def as_offsets(value: Any) -> list[int | None]:
    """One, a list, or a list that was saved as text."""
    if isinstance(value, str) and value.lstrip().startswith("["):
        value = re.findall(r"[^\s,\[\]]+", value)
    return [*map(as_offset, value)] if isinstance(value, (list, tuple)) else [as_offset(value)]


def as_structure(cell: str) -> Any:
    """A list or a dict, if the cell holds one as JSON, Python or NumPy prints it. Else the cell."""
    if not _LIST.match(cell):
        return cell
    try:
        return json.loads(cell, parse_float=NumberLiteral)
    except ValueError:
        parts = _STRING.split(cell.strip())
    # NumPy puts no comma between items, and Python would join two strings into one.
    parts[::2] = [
        "," if part.isspace() else re.sub(r"(?<=[\d}])\s+(?=[-\d{])", ",", _NUMPY.sub("", part)) for part in parts[::2]
    ]
    try:
        return ast.literal_eval("".join(parts))
    except (ValueError, SyntaxError, MemoryError):
        raise ValueError("its answers look like a list, but are neither JSON nor Python") from None
