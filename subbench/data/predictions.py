"""Files of another system's predictions."""

import re
from collections.abc import Iterable, Iterator, Sequence
from math import inf
from pathlib import Path
from typing import Any

from subbench.core.errors import SubbenchError
from subbench.data.formats.header import Header, describe_columns
from subbench.data.formats.opening import PARSE_ERRORS, LocatedRecord, unreadable_error
from subbench.data.layouts.values import as_structure, as_text
from subbench.data.read import file_records
from subbench.data.source_options import name_of

_IDS = ("id", "qid", "question_id", "example_id")
_PREDICTIONS = ("prediction_text", "prediction", "predicted_answer", "predictions", "nbest", "n_best")
_VAGUE = ("answer", "text")
"""Beside a column that we don't know, one of these may be the gold answer."""
_SCORES = ("probability", "score")
_HARMLESS = {*_IDS, *_SCORES, "start", "end", "start_logit", "end_logit", "no_answer_probability", "rank"}
_PIPELINE = re.compile(r"\[?\{'(?:score|text|answer|start_logit)': ")  # A dict that was saved in a table's cell.
_FORMS = 'It must be {"id": "answer", ...}, or records of id and prediction_text.'


def read_predictions(path: Path, encoding: str | None = None, column: str | None = None) -> dict[str, str]:
    """Each id's answer. A bare number stays the text that it was, and null is no answer."""

    def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        found = dict(pairs)
        for key in (key for key, value in pairs if found[key] is not value and found[key] != value):
            raise _clash(path, key)
        return found

    header = Header(lambda names: _keys(names, column) is not None, lambda names: _no_columns(path, names))
    return predictions_of(file_records(path, header, encoding, pairs=unique), path, column)


def predictions_of(records: Iterable[LocatedRecord], source: object, column: str | None = None) -> dict[str, str]:
    """Of several records for one id, the one with the highest score counts."""
    best: dict[str, tuple[float | None, str]] = {}
    for unit, number, record in records:
        try:
            for key, score, answer in _entries(record, source, column):
                known, other = best.setdefault(key, (score, answer))
                if answer != other and (score is None or known is None):
                    raise _clash(source, key)
                if score is not None and known is not None and score > known:
                    best[key] = score, answer
        except PARSE_ERRORS as error:
            raise unreadable_error(f"{unit} {number:,} of {source}", error, _FORMS) from error
    return {key: answer for key, (_, answer) in best.items()}


def _entries(record: Any, source: object, column: str | None) -> Iterator[tuple[str, float | None, str]]:
    if not isinstance(record, dict):
        raise TypeError("it is no object")
    if keys := _keys(list(record), column):
        key = as_text(record[keys[0]], "id")
        # Beside other columns, rows for one id may be several systems', and the score how well each did.
        ranked = {name_of(name) for name in record if name != keys[1]} <= _HARMLESS
        yield str(key), _score(record) if ranked else None, _answer(record[keys[1]], key)
    elif len(record) > 1 and any(name_of(name) in (*_IDS, *_PREDICTIONS, *_SCORES) for name in list(record)[:20]):
        raise _no_columns(source, list(record))
    elif len(record) > 1 and all(isinstance(value, float) for value in record.values()):
        raise TypeError("it holds only numbers with decimals, which look like scores")
    else:
        yield from ((as_text(key, "id"), None, _answer(value, key)) for key, value in record.items())


def _keys(names: Sequence[Any], column: str | None) -> tuple[Any, Any] | None:
    """Those of the id and of the prediction."""
    known = {name_of(name): name for name in names if name != ""}
    vague = _VAGUE if len(known.keys() - _HARMLESS) == 1 else ()
    own_id = next((known[name] for name in _IDS if name in known), None)
    answer = next(
        (known[name] for name in ([name_of(column)] if column else _PREDICTIONS + vague) if name in known), None
    )
    return None if own_id is None or answer is None else (own_id, answer)


def _answer(value: Any, key: str) -> str:
    """Of an n-best list, the candidate with the highest score, or else the first."""
    if isinstance(value, str) and _PIPELINE.match(value):
        value = as_structure(value)
    if isinstance(value, list) and all(isinstance(one, dict | str) for one in value):
        scores = [_score(one) if isinstance(one, dict) else None for one in value]
        ranked = [-inf if score is None else score for score in scores]
        value = value[0 if None in scores else ranked.index(max(ranked))] if value else None
    if isinstance(value, dict):
        value = next((value[name] for name in (*_PREDICTIONS, *_VAGUE) if name in value), value)
    text = "" if value is None else str(as_text(value, f"answer for {key!a}"))
    if not text.isascii() and any("\ud800" <= character <= "\udfff" for character in text):
        raise ValueError(f"the answer for {key!a} holds half of a surrogate pair")
    return text


def _score(record: dict[Any, Any]) -> float | None:
    value = next((value for name, value in record.items() if name_of(name) in _SCORES), None)
    if value is None:
        return None
    text = as_text(value, "score").replace(",", ".")
    return float(text[:-1]) / 100 if text.endswith("%") else float(text)


def _clash(source: object, key: str) -> SubbenchError:
    return SubbenchError(f"{source} has different answers for the id {key!a}. Keep one.")


def _no_columns(source: object, names: Sequence[Any]) -> SubbenchError:
    return SubbenchError(
        f"{source} needs the columns id and prediction_text. {describe_columns(names)} "
        "If another holds the predictions, give it as FILE:column=NAME."
    )
