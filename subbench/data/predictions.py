"""Reads another system's predictions."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from subbench.core.errors import SubbenchError
from subbench.data.formats.opening import PARSE_ERRORS, LocatedRecord, unreadable_error
from subbench.data.formats.table_header import Header, describe_columns
from subbench.data.layouts.values import as_structure, as_text
from subbench.data.read import read_file_records
from subbench.data.source_options import normalize_name

_ID_COLUMNS = ("id", "qid", "question_id", "example_id")
_PREDICTION_COLUMNS = ("prediction_text", "prediction", "predicted_answer", "predictions", "nbest", "n_best")
_VAGUE_COLUMNS = ("answer", "text")
"""Beside a column that we don't know, one of these may be the gold answer."""
_SCORE_COLUMNS = ("probability", "score")
_DETAIL_COLUMNS = ("start", "end", "start_logit", "end_logit", "no_answer_probability", "rank")
_HARMLESS_COLUMNS = frozenset((*_ID_COLUMNS, *_SCORE_COLUMNS, *_DETAIL_COLUMNS))
_TELLTALE_COLUMNS = frozenset((*_ID_COLUMNS, *_PREDICTION_COLUMNS, *_SCORE_COLUMNS))
"""An object with one of these among its first keys is a record, and no mapping from ids to answers."""
_KEYS_TO_INSPECT = 20
_DICT_IN_A_CELL = re.compile(r"\[?\{'(?:score|text|answer|start_logit)': ")
_SURROGATE = re.compile("[\ud800-\udfff]")
_ADVICE = 'It must be {"id": "answer", ...}, or records of id and prediction_text.'


@dataclass(slots=True)
class _Prediction:
    example_id: str
    answer: str
    score: float | None = None


def read_predictions(path: Path, encoding: str | None = None, column: str | None = None) -> dict[str, str]:
    """Return the answer that a file has for each id. A bare number stays the text that it was, and null is ""."""
    header = Header(
        fits=lambda names: _find_id_and_answer_keys(names, column) is not None,
        missing_error=partial(_missing_columns_error, path),
    )
    records = read_file_records(path, header, encoding, make_object=partial(_make_object_without_clashes, path))
    return collect_predictions(records, path, column)


def collect_predictions(records: Iterable[LocatedRecord], source: object, column: str | None = None) -> dict[str, str]:
    """Return the answer for each id. Of several records for one id, the one with the highest score counts."""
    best_by_id: dict[str, _Prediction] = {}
    for unit, number, record in records:
        try:
            for prediction in _read_record(record, source, column):
                best = best_by_id.setdefault(prediction.example_id, prediction)
                if prediction.score is None or best.score is None:
                    if prediction.answer != best.answer:
                        raise _clash_error(source, prediction.example_id)
                elif prediction.score > best.score:
                    best_by_id[prediction.example_id] = prediction
        except PARSE_ERRORS as error:
            raise unreadable_error(f"{unit} {number:,} of {source}", error, _ADVICE) from error
    return {example_id: prediction.answer for example_id, prediction in best_by_id.items()}


def _make_object_without_clashes(path: Path, pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """JSON's parser would silently keep the last of two answers for one id."""
    last_values = dict(pairs)
    for key, value in pairs:
        if last_values[key] is not value and last_values[key] != value:  # NaN is not equal to itself.
            raise _clash_error(path, key)
    return last_values


def _read_record(record: Any, source: object, column: str | None) -> Iterator[_Prediction]:
    """Yield the one prediction of a record with an id and an answer, or all those of a mapping from ids to answers."""
    if not isinstance(record, dict):
        raise TypeError("it is no object")
    keys = list(record)
    id_and_answer_keys = _find_id_and_answer_keys(keys, column)
    if id_and_answer_keys:
        id_key, answer_key = id_and_answer_keys
        example_id = str(as_text(record[id_key], "id"))
        # Beside unknown columns, rows for one id may be several systems', and the score how well each did.
        is_ranked = all(normalize_name(key) in _HARMLESS_COLUMNS for key in keys if key != answer_key)
        score = _read_score(record) if is_ranked else None
        yield _Prediction(example_id, _read_answer(record[answer_key], example_id), score)
        return
    if len(keys) > 1 and any(normalize_name(key) in _TELLTALE_COLUMNS for key in keys[:_KEYS_TO_INSPECT]):
        raise _missing_columns_error(source, keys)
    if len(keys) > 1 and all(isinstance(value, float) for value in record.values()):
        raise TypeError("it holds only numbers with decimals, which look like scores")
    for key, value in record.items():
        yield _Prediction(as_text(key, "id"), _read_answer(value, key))


def _find_id_and_answer_keys(keys: Sequence[Any], column: str | None) -> tuple[Any, Any] | None:
    keys_by_name = {normalize_name(key): key for key in keys if key != ""}
    answer_names: Sequence[str] = _PREDICTION_COLUMNS
    if column:
        answer_names = [normalize_name(column)]
    elif len(keys_by_name.keys() - _HARMLESS_COLUMNS) == 1:
        answer_names = _PREDICTION_COLUMNS + _VAGUE_COLUMNS
    id_keys = [keys_by_name[name] for name in _ID_COLUMNS if name in keys_by_name]
    answer_keys = [keys_by_name[name] for name in answer_names if name in keys_by_name]
    return (id_keys[0], answer_keys[0]) if id_keys and answer_keys else None


def _read_answer(value: Any, example_id: str) -> str:
    """Return the text of an answer that is given alone, in a dict, or in an n-best list."""
    if isinstance(value, str) and _DICT_IN_A_CELL.match(value):
        value = as_structure(value)
    if isinstance(value, list) and all(isinstance(candidate, dict | str) for candidate in value):
        value = _choose_best_candidate(value)
    if isinstance(value, dict):
        value = next((value[name] for name in _PREDICTION_COLUMNS + _VAGUE_COLUMNS if name in value), value)
    text = "" if value is None else str(as_text(value, f"answer for {example_id!a}"))
    if _SURROGATE.search(text):
        raise ValueError(f"the answer for {example_id!a} holds half of a surrogate pair")
    return text


def _choose_best_candidate(candidates: Sequence[Any]) -> Any:
    """Return the candidate with the highest score, or the first unless all have a score."""
    if not candidates:
        return None
    scores = [_read_score(candidate) for candidate in candidates if isinstance(candidate, dict)]
    known_scores = [score for score in scores if score is not None]
    if len(known_scores) < len(candidates):
        return candidates[0]
    return candidates[known_scores.index(max(known_scores))]


def _read_score(record: dict[Any, Any]) -> float | None:
    value = next((value for key, value in record.items() if normalize_name(key) in _SCORE_COLUMNS), None)
    if value is None:
        return None
    text = as_text(value, "score").replace(",", ".")
    return float(text.removesuffix("%")) / 100 if text.endswith("%") else float(text)


def _clash_error(source: object, example_id: str) -> SubbenchError:
    return SubbenchError(f"{source} has different answers for the id {example_id!a}. Keep one.")


def _missing_columns_error(source: object, names: Sequence[Any]) -> SubbenchError:
    return SubbenchError(
        f"{source} needs the columns id and prediction_text. {describe_columns(names)} "
        "If another holds the predictions, give it as FILE:column=NAME."
    )
