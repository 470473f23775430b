"""Which rows of a user's data are examples: some have no label, and several may be one example."""

import json

import pytest

import subbench
from subbench import SubbenchError


def row(number, answer="Ada", **more):
    return {"id": number, "context": f"Ada met Bob on day {number}.", "question": "Who?", "answer": answer, **more}


@pytest.fixture
def evaluate(tmp_path):
    """Returns the count and the exact match of a system that gives one answer to every question."""

    def run(test, answer="Ada", **settings):
        predictions = dict.fromkeys(map(str, range(100)), answer)
        results = subbench.eval(
            test=test, predictions=predictions, metric="exact_match", out=tmp_path / "store", **settings
        )
        return results.rows[0]["count"], results.rows[0]["score"]

    return run


def count_examples(rows):
    return sum(part["count"] for part in subbench.describe(axis="random", test=rows).rows)


@pytest.mark.parametrize("abstain", [None, True])
@pytest.mark.parametrize("false", [False, "FALSE", 0])
def test_a_blank_answer_that_is_not_impossible_is_unlabelled(evaluate, false, abstain):
    rows = [row(n, "Ada" if n < 6 else "", is_impossible=True if n in (6, 7) else false) for n in range(12)]
    assert evaluate(rows, abstain=abstain) == (8, 75)


def test_a_blank_is_impossible_says_nothing(evaluate):
    assert evaluate([row(n, "Ada" if n < 6 else "", is_impossible=None) for n in range(12)]) == (12, 50)


def test_a_squad_question_with_no_answer_that_is_not_impossible_is_unlabelled(evaluate, tmp_path):
    labels = [(["Ada"], False), ([], True), ([], False), ([""], False)]
    questions = [
        {"id": number, "question": "Who?", "answers": answers, "is_impossible": is_impossible}
        for number, (answers, is_impossible) in enumerate(labels)
    ]
    path = tmp_path / "a.json"
    path.write_text(json.dumps({"data": [{"paragraphs": [{"context": "Ada won.", "qas": questions}]}]}))
    assert evaluate(path) == (2, 50)


def test_data_that_is_all_unlabelled_is_refused(evaluate):
    with pytest.raises(SubbenchError, match="No row has an answer"):
        evaluate([row(n, "", is_impossible=False) for n in range(5)])


@pytest.mark.parametrize("answer", ["Ada", "Bob", "met bob"])
def test_a_row_for_each_gold_answer_is_one_example_with_them_all(evaluate, capsys, answer):
    rows = [row(n, gold) for gold in ("Ada", "Bob", "MET BOB") for n in range(10)]
    assert evaluate(rows, answer) == (10, 100)
    assert "10 examples were merged from 30 rows" in capsys.readouterr().err


@pytest.mark.parametrize(
    "change",
    [
        pytest.param({"id": None}, id="no id"),
        pytest.param({"id": "NA"}, id="a missing id"),
        pytest.param({"id": ""}, id="a blank id"),
    ],
)
def test_rows_without_ids_are_not_merged(change):
    assert count_examples([row(n // 2) | change for n in range(40)]) == 40


@pytest.mark.parametrize("column", ["id", "question", "context"])
def test_rows_that_differ_in_id_question_or_passage_are_not_merged(column):
    rows = [row(n) for n in range(20)]
    assert count_examples(rows + [other | {column: f"{other[column]} again"} for other in rows]) == 40
