"""How flat records, and those of SQuAD and MRQA, become examples."""

import gzip
import json

import pytest
from formats import SAMPLE, frame, read, write_rows

import subbench
from subbench import Answer, SubbenchError
from subbench.builtin.metrics import exact_match
from subbench.data.read import read_examples


@pytest.mark.parametrize(
    "columns",
    [
        "question=Frage,context=Der Text",
        "Frage=question,der text=context",
        {"question": "Frage", "context": "Der Text"},
    ],
)
def test_columns_maps_other_names(tmp_path, columns):
    path = tmp_path / "a.csv"
    frame(SAMPLE).rename(columns={"question": "Frage", "context": "Der Text"}).to_csv(path)
    with pytest.raises(SubbenchError, match=r"no column 'context'.*'Frage'.*--columns context=NAME,question=NAME"):
        subbench.describe(axis="answer_length", test=path)
    rows = subbench.describe(axis="answer_length", test=path, columns=columns).rows
    frame(SAMPLE).to_csv(path)
    assert rows == subbench.describe(axis="answer_length", test=path).rows


@pytest.mark.parametrize(
    ("cell", "start", "answers"),
    [
        ('["Bob", "Ada met"]', "[8, 0]", [("Bob", 8), ("Ada met", 0)]),
        ("['Bob' 'Ada']", "[8 0]", [("Bob", 8), ("Ada", 0)]),
        ("[{'text': 'Bob', 'answer_start': 8}]", "", [("Bob", 8)]),
        ("[]", "", []),
        ("", "", []),
        ("[sic]", "", [("[sic]", None)]),
    ],
)
def test_several_answers_or_none_in_one_cell(tmp_path, cell, start, answers):
    path = write_rows(
        tmp_path / "a.csv", [["context", "question", "answers", "answer_start"], ["Ada met Bob.", "?", cell, start]]
    )
    assert read(path)[0].answers == tuple(Answer(*answer) for answer in answers)


def test_mrqa_trains_on_inclusive_spans_and_scores_on_answers(tmp_path):
    question = {
        "qid": 7,
        "question": "Who?",
        "answers": ["Robert"],
        "detected_answers": [{"text": "bob", "char_spans": [[8, 10]]}],
    }
    lines = [{"header": {}}, {"context": "Ada met Bob.\u2028", "qas": [question]}]
    path = tmp_path / "a.jsonl.gz"
    text = "\n".join(json.dumps(line, ensure_ascii=False) for line in lines)
    path.write_bytes(gzip.compress(text.encode()))
    (example,) = read_examples(path)
    assert (example.id, example.answer) == ("7", Answer("Bob", 8))
    assert [exact_match(Answer(text), example) for text in ("Robert", "Bob")] == [100, 0]
    assert example.blind().golds == ()


@pytest.mark.parametrize(("start", "line_end"), [("", "\n"), ("\ufeff", "\r\n"), ("", "\r")])
def test_mrqa_as_people_save_it(tmp_path, start, line_end):
    question = {"qid": "1", "question": "?", "answers": ["b"], "detected_answers": [{"char_spans": [[2.0, 2.0]]}]}
    lines = ['{"header": {}}', "", json.dumps({"context": "a b", "qas": [question]}), ""]
    path = tmp_path / "a.jsonl"
    path.write_bytes((start + line_end.join(lines)).encode())
    assert [example.answer for example in read_examples(path)] == [Answer("b", 2)]


def test_plausible_answers_are_not_gold(tmp_path):
    question = {"id": "1", "question": "?", "answers": [], "plausible_answers": [{"text": "a", "answer_start": 0}]}
    path = tmp_path / "a.json"
    path.write_text(json.dumps({"data": [{"paragraphs": [{"context": "a", "qas": [question]}]}]}))
    assert read_examples(path)[0].answers == ()
