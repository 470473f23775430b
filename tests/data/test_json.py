"""JSON files, which are read a part at a time."""

import json

import pytest
from formats import AWKWARD, WRITERS, read, write

from subbench import Answer, SubbenchError
from subbench.data.read import read_examples

RECORD = {"context": "a", "question": "?", "answer": "a"}


def test_numbers_in_json_stay_the_text_that_they_were(tmp_path):
    path = tmp_path / "a.jsonl"
    path.write_text('{"id": 7, "context": "1.50", "question": "?", "answer": 1.50}')
    assert [(example.id, example.answer.text) for example in read(path)] == [("7", "1.50")]


@pytest.mark.parametrize("chunk", [1, 7, 50, 333])
@pytest.mark.parametrize("name", [name for name in WRITERS if ".json" in name])
def test_json_reads_the_same_wherever_it_is_cut(tmp_path, monkeypatch, name, chunk):
    path = write(tmp_path, name, AWKWARD)
    whole = read_examples(path)
    monkeypatch.setattr("subbench.data.formats.json_scanner._CHUNK_CHARACTERS", chunk)
    assert read_examples(path) == whole
    path.write_text("\n" * 400 + '{"data": [\n' + json.dumps(RECORD | {"id": 123456.5}) + ",\n]}")
    with pytest.raises(SubbenchError, match="line 403 of"):
        read_examples(path)


def test_the_nan_that_python_writes_is_a_missing_value(tmp_path):
    path = tmp_path / "a.json"
    path.write_text(json.dumps([RECORD | {"answers": float("nan"), "answer_start": float("nan")}]))
    assert read(path)[0].answers == (Answer("a"),)
    path.write_text(json.dumps([RECORD | {"context": float("nan")}]))
    with pytest.raises(SubbenchError, match="record 1 .* context is empty"):
        read(path)
