"""Another system's predictions, in the forms that systems write them."""

import pandas as pd
import pytest
from fakes import Toy
from formats import write_rows

import subbench
from subbench import SubbenchError


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("p.json", '{"007": "None", "7": ""}'),
        ("p.json", '[{"id": "007", "prediction_text": "None"}, {"id": 7, "prediction_text": null}]'),
        ("p.json", '{"id": "007", "prediction_text": "None", "answer": "gold"}\r\n{"id": "7", "prediction_text": ""}'),
        ("p.jsonl", '{"qid": "007", "predictions": [{"text": "None", "score": 1}]}\n{"qid": 7, "predictions": []}'),
        ("p.csv", """id,prediction\n007,"{'score': 0.9, 'answer': 'None'}"\n7,\n"""),
        ("p.json", '{"predictions": {"007": "None", "7": ""}}'),
        ("p.json", '{"007": [{"text": "x", "probability": 0.1}, {"text": "None", "probability": 0.9}], "7": []}'),
        ("p.json", '{"007": ["None", "x"], "7": {"answer": "", "score": 1}}'),
        ("p.csv", "\ufeffRun 3\r\nID;Prediction\r\n007;None\r\n7;\r\n"),
        ("p.tsv", "id\tanswer\tscore\n007\tx\t0.2\n007\tNone\t0.7\n7\t\t1\n"),
    ],
)
def test_predictions_as_systems_write_them(tmp_path, name, content):
    (tmp_path / name).write_bytes(content.encode())
    test = [
        {"id": "007", "context": "None", "question": "?", "answer": "None"},
        {"id": 7, "context": "a", "question": "?", "answers": []},
    ]
    assert subbench.eval(test=test, predictions=tmp_path / name, out=tmp_path / "store").rows[0]["score"] == 100


def test_a_gold_column_is_never_taken_for_predictions(tmp_path):
    path = write_rows(
        tmp_path / "p.csv",
        [["id", "answer", "output"], *([example.id, example.answer.text, "no"] for example in Toy().test)],
    )
    with pytest.raises(SubbenchError, match="FILE:column=NAME"):
        subbench.eval(dataset=Toy(), predictions=path, out=tmp_path / "store")
    results = subbench.eval(dataset=Toy(), predictions=f"{path}:column=output", out=tmp_path / "store")
    assert results.rows[0]["score"] == 0


@pytest.mark.parametrize("convert", [list, pd.DataFrame])
def test_predictions_from_python_as_records_or_a_dataframe(tmp_path, convert):
    records = [{"id": example.id, "prediction_text": example.answer.text} for example in Toy().test]
    results = subbench.eval(dataset=Toy(), predictions=convert(records), out=tmp_path)
    assert [row["score"] for row in results.rows] == [100, 100]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("p.csv", "id,model,prediction,score\ntest0,A,a,1\ntest0,B,b,0", "different answers"),
        ("p.json", '{"test0": -3.25, "test1": 0.5}', "look like scores"),
        ("p.json", '[{"score": 0.9, "answer": "a"}]', "needs the columns id"),
    ],
)
def test_what_is_not_one_systems_answers_is_refused(tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    with pytest.raises(SubbenchError, match=message):
        subbench.eval(dataset=Toy(), predictions=tmp_path / name, out=tmp_path / "store")
