import json
from dataclasses import replace

import pytest
from fakes import Toy, example, scores

import subbench
from subbench import SubbenchError

RIGHT = {e.id: e.answer.text for e in Toy().test}


@pytest.fixture
def score(tmp_path):
    def run(content, spec="{}", **changes):
        (file := tmp_path / "my-system.json").write_text(content if isinstance(content, str) else json.dumps(content))
        return subbench.eval(
            **{"predictions": spec.format(file), "dataset": Toy(), "out": tmp_path / "store", **changes}
        )

    return run


def test_without_an_axis_only_all_is_scored_under_the_files_name(score):
    assert [(r["model"], r["tested_on"], r["score"]) for r in score(RIGHT, metric="f1").rows] == [
        ("my-system", "all", 100)
    ]
    assert score(RIGHT, "{}:label=Mine").rows[0]["model"] == "Mine"


def test_missing_and_unknown_ids_are_reported(score, capsys):
    results = score({**{key: RIGHT[key] for key in list(RIGHT)[3:]}, "stray": "x"}, axis="answer_length")
    assert scores(results) == {(None, "short"): 50, (None, "long"): 100, (None, "all"): 70}
    assert "3 of the test split's ids are missing" in results.notes[2]
    assert "1 of its ids are unknown" in results.notes[3]
    assert "test0, test1, test2" in capsys.readouterr().err


def test_a_missing_prediction_is_wrong_even_for_an_unanswerable_question(score):
    dataset = Toy(test=(example("a", 1, answers=()), example("b", 1, answers=())))
    assert scores(score({"a": ""}, dataset=dataset))[None, "all"] == 50


def test_ids_outside_a_test_sample_are_not_unknown(score):
    assert "unknown" not in " ".join(score(RIGHT, eval_size=4).notes)


def test_a_changed_file_is_scored_afresh(score):
    score(RIGHT)
    assert scores(score(RIGHT | {"test0": "wrong"}))[None, "all"] == 90


def test_a_bare_number_stays_its_text(score):
    assert scores(score('{"1.50": 1.50}', dataset=Toy(test=(example("1.50", 1),))))[None, "all"] == 100


def test_shared_ids_are_ambiguous(score):
    with pytest.raises(SubbenchError, match="ambiguous"):
        score(RIGHT, dataset=Toy(test=tuple(replace(e, id="test0") for e in Toy().test)))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("[1]", "no object"),
        ("{", "my-system"),
        ('{"test0": [["a"]]}', "no text"),
        ('{"x": "a"}', "none of"),
        ('{"a": "1", "a": "2"}', "different answers"),
    ],
)
def test_a_bad_file_is_refused(score, content, cause):
    with pytest.raises(SubbenchError, match=cause):
        score(content)


@pytest.mark.parametrize(
    ("dataset", "system", "match", "f1"),
    [
        ("squad", "squad1-bert_ensemble", 86.2062, 92.1956),
        ("squad", "squad1-match_lstm_ensemble", 67.6348, 76.7556),
        ("squad", "squad1-rnet_plus_ensemble", 82.4693, 88.4779),
        ("squad", "squad1-logistic_regression", 40.1419, 50.9815),
        ("squad_v2", "squad2-bert_single", 78.7417, 81.7753),
    ],
)
def test_scores_equal_the_official_scripts(data, tmp_path, dataset, system, match, f1):
    results = subbench.eval(dataset=dataset, predictions=data / "predictions" / f"{system}.json", out=tmp_path / "s")
    assert [round(row["score"], 4) for row in results.rows] == [f1, match]


def test_subdomain_scores_on_squad(data, tmp_path):
    axes = ["context_length", "question_length", "answer_length", "answer_position_char"]
    file = data / "predictions" / "squad1-bert_ensemble.json"
    rows = subbench.eval(axis=axes, predictions=file, metric="f1", out=tmp_path / "s").rows
    expected = [91.9435, 92.4373, 92.0508, 92.4055, 93.0444, 90.9388, 92.5213, 91.8732]
    assert [round(row["score"], 4) for row in rows if row["tested_on"] != "all"] == expected
