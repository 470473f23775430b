"""The axis `question_type` trains its classifier once, and keeps its labels."""

import re
from itertools import product

import pytest
from fakes import Toy, example

import subbench
from subbench.builtin.axes.trec import read_trec

AXIS = "question_type:model=google/bert_uncased_L-2_H-128_A-2,learning_rate=1e-3,epochs=5"
OPENINGS = {"HUM": "Who is", "LOC": "Where is", "NUM": "How many are", "ABBR": "Expand"}


def write_trec(path, numbers):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(
        "\n".join(f"{label}:x {OPENINGS[label]} {number} ?" for label, number in product(OPENINGS, numbers))
    )


def make_questions(numbers):
    return tuple(
        example(f"e{number}", 1, question=f"{opening} {number}?")
        for opening, number in product(OPENINGS.values(), numbers)
    )


def test_trec_is_latin_1_and_its_punctuation_is_closed_up(tmp_path):
    path = tmp_path / "a.label"
    path.write_bytes(b"HUM:ind Who is n't `` Zo\xeb 's dog '' , ( a .22 fan ) ?\r\n")
    assert read_trec(path) == [("Who isn't \"Zoë's dog\", (a .22 fan)?", "HUM")]


@pytest.mark.integration
def test_the_classifier_is_trained_once_and_labels_once(study, tmp_path, monkeypatch, capsys):
    write_trec(tmp_path / "data" / "trec" / "train_5500.label", range(40))
    write_trec(tmp_path / "data" / "trec" / "TREC_10.label", range(40, 45))
    monkeypatch.setenv("SUBBENCH_DATA", str(tmp_path / "data"))
    dataset = Toy(make_questions(range(50, 60)), make_questions(range(60, 63)))
    assert "6 pending" in str(study(axis=AXIS, dataset=dataset, dry_run=True))
    results = study(axis=AXIS, dataset=dataset)
    assert {row["tested_on"]: row["count"] for row in results.rows} == {"HUM": 3, "LOC": 3, "NUM": 3, "all": 12}
    assert any("model-labelled" in note and "100.0%" in note for note in results.notes)
    assert "Training the question classifier" in capsys.readouterr().err

    assert "pending" not in str(study(axis=AXIS, dataset=dataset, dry_run=True, out=tmp_path / "other"))
    assert study(axis=AXIS, dataset=dataset, out=tmp_path / "other").rows == results.rows
    assert "Labelling" not in capsys.readouterr().err

    rows = subbench.describe(axis=AXIS, test=Toy(test=make_questions(range(62, 64)))).rows
    assert [row["count"] for row in rows] == [2, 2, 0, 0, 2]
    stderr = capsys.readouterr().err
    assert "Labelling the types of 4 questions" in stderr
    assert "Training" not in stderr


@pytest.mark.slow
def test_shares_of_the_types_are_those_of_the_papers_first_table(data, monkeypatch):
    monkeypatch.delenv("SUBBENCH_CACHE")  # The real cache, so that the classifier is trained only once.
    for dataset, shares in (("squad", [21.0, 10.5, 27.6, 17.4, 23.0]), ("newsqa", [32.2, 12.3, 16.9, 20.5, 17.8])):
        results = subbench.describe(axis="question_type", test=dataset)
        assert [100 * row["share"] for row in results.rows] == pytest.approx(shares, abs=3)
    assert float(re.search(r"scores ([\d.]+)%", results.notes[0])[1]) >= 96
