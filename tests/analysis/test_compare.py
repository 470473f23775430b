"""`subbench compare`, and what shares of a subdomain recover."""

from pathlib import Path

import pytest
from fakes import Toy
from learner import BY_COLOUR, linked

import subbench
from subbench import SubbenchError

DATA = linked(train=600, test=600)
REDS = [example for example in DATA.train if example.fields["colour"] == "red"]
BLUES = [example for example in DATA.train if example.fields["colour"] == "blue"]


@pytest.fixture
def train(study):
    def run(name, examples, **changes):
        usual = {"axis": "field:colour", "train_on": "mixed", "sizes": "all", "seeds": 3, "metric": "f1"}
        model = type(BY_COLOUR)(name)
        return study(**{**usual, "model": model, "dataset": Toy(tuple(examples), DATA.test), **changes})

    return run


def by_column(results):
    return {row["tested_on"]: row for row in results.rows}


def test_models_trained_on_different_files_are_compared_on_each_subdomain(train, tmp_path):
    before = by_column(train("before", REDS + BLUES[:2]))
    after = by_column(train("after", REDS + BLUES))
    results = subbench.compare(tmp_path / "store", model=["before", "after"])
    rows = by_column(results)
    assert (rows["blue"]["verdict"], rows["red"]["verdict"]) == ("better", "worse")
    for name, row in rows.items():
        assert (row["first"], row["second"]) == (before[name]["score"], after[name]["score"])
        assert row["low"] < row["difference"] == pytest.approx(row["second"] - row["first"])
        assert (row["size"], row["second_size"]) == (len(REDS) + 2, 600)
    assert str(results).startswith("By f1, against before, after is better on blue")
    assert subbench.compare(tmp_path / "store").rows == results.rows
    reverse = by_column(subbench.compare(tmp_path / "store", model=["after", "before"]))
    assert (reverse["blue"]["verdict"], reverse["blue"]["high"]) == ("worse", pytest.approx(-rows["blue"]["low"]))
    subbench.publish(tmp_path / "store", to=tmp_path / "copy")
    assert subbench.compare(tmp_path / "copy", model=["before", "after"]).rows == results.rows


def test_rows_of_one_name_are_paired_and_so_are_two_only_rows(train, tmp_path):
    train("first", DATA.train, train_on=["red", "blue"], sizes=50)
    train("second", DATA.train, train_on=["blue", "mixed"], sizes=50)
    train("third", DATA.train, train_on="balanced", sizes=50)
    train("fourth", DATA.train, train_on="red", sizes=50)

    def pairs(*models):
        rows = subbench.compare(tmp_path / "store", model=models).rows
        return {(row["trained_on"], row["second_trained_on"]) for row in rows}

    assert pairs("first", "second") == {("blue", "blue")}
    assert pairs("third", "fourth") == {("balanced", "red")}
    with pytest.raises(SubbenchError, match="no finished row in common: the first has red at 50 and blue at 50"):
        pairs("first", "third")
    with pytest.raises(SubbenchError, match="takes two entries, and 4 fit"):
        pairs()


def test_two_files_of_predictions_earn_a_verdict_from_one_run(tmp_path):
    right = {example.id: example.id for example in DATA.test}
    only_red = {e.id: e.id if e.fields["colour"] == "red" else "wrong" for e in DATA.test}
    subbench.eval(dataset=DATA, predictions=[only_red, right], axis="field:colour", metric="f1", out=tmp_path / "s")
    rows = by_column(subbench.compare(tmp_path / "s", model=["predictions-1", "predictions-2"]))
    assert [(rows[name]["difference"], rows[name]["verdict"]) for name in ("blue", "red")] == [
        (100, "better"),
        (0, "negligible"),
    ]


def test_one_seed_earns_no_verdict(train, tmp_path):
    train("before", REDS + BLUES[:20], seeds=1)
    train("after", DATA.train)
    assert {row["verdict"] for row in subbench.compare(tmp_path / "store").rows} == {None}


def test_entries_with_different_test_examples_are_refused(train, tmp_path):
    train("before", DATA.train)
    train("after", DATA.train, eval_size=100)
    with pytest.raises(SubbenchError, match="their test examples differ"):
        subbench.compare(tmp_path / "store", model=["before", "after"])


def test_several_shares_lead_with_what_one_recovers(train, tmp_path):
    results = train("learner", DATA.train, train_on="blue=0/0.05/0.25/0.5", sizes=200)
    assert str(results).startswith("25% of blue recovers about half of the loss.")
    (quarter,) = [row for row in results.rows if (row["trained_on"], row["tested_on"]) == ("blue=0.25", "blue")]
    assert quarter["recovered_low"] < 0.5 < quarter["recovered_high"]
    board = str(subbench.leaderboard(tmp_path / "store"))
    assert board.startswith("25% of blue recovers about half of the loss.")
    assert "Missing" not in board


def test_a_share_that_changes_nothing_recovers_nothing(train):
    results = train("learner", DATA.train, axis="random", train_on="a=0/0.1/0.5", sizes=200)
    assert str(results).startswith("More of a gives no clear gain on it.")


def test_a_store_of_format_2_opens():
    rows = subbench.leaderboard(Path(__file__).parents[1] / "stores" / "format-2").rows
    assert {(row["matched_on"], row["trained_on"]) for row in rows} == {("random", None), ("random", "long=0.25")}


def test_the_report_draws_the_curve_and_says_what_was_trained(train, tmp_path):
    train("learner", DATA.train, train_on="blue=0/0.05/0.25/0.5", sizes=200)
    subbench.report(tmp_path / "store", to=tmp_path / "report")
    page = (tmp_path / "report" / "index.html").read_text("utf-8")
    assert "25% of blue recovers about half of the loss." in page
    assert "on blue=0, blue=0.05, blue=0.25 and blue=0.5 of field:colour (200 examples, 3 seeds)" in page
    assert "--train-on blue=0/0.05/0.25/0.5" in page
    assert "The gap is" not in page
    (numbers,) = (tmp_path / "report").rglob("mixture-*.csv")
    assert [line.split(",")[3] for line in numbers.read_text().splitlines()[1:5]] == ["0.0", "5.0", "25.0", "50.0"]


def test_two_rows_of_one_model_keep_their_labels(tmp_path):
    for label, row in ("before", "a"), ("after", "b"):
        settings = {"dataset": "demo", "axis": "random", "sizes": 20, "eval_size": 40, "seeds": 2, "metric": "f1"}
        subbench.run(model=f"baseline:label={label}", train_on=row, out=tmp_path / "store", **settings)
    rows = subbench.compare(tmp_path / "store", model=["before", "after"]).rows
    assert {(row["trained_on"], row["second_trained_on"]) for row in rows} == {("a", "b")}
