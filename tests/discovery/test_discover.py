"""What `subbench discover` finds and says."""

import csv
import json
import shlex
from dataclasses import dataclass, replace
from statistics import fmean

import pytest
from fakes import Toy
from planted import EXAMPLES, is_law, is_who_on_law, make_examples, predict

import subbench
from subbench import SubbenchError
from subbench.cli import app
from subbench.discovery.halves import split_in_halves


@pytest.fixture
def discover(tmp_path):
    def run(predictions=(), examples=EXAMPLES, **changes):
        usual = {"test": Toy(test=tuple(examples)), "out": tmp_path / "store", "quiet": True}
        return subbench.discover(predictions=predictions, **usual | changes)

    return run


def confirmed(results):
    return [row["slice"] for row in results.rows if row["confirmed"]]


def said(results):
    return " ".join(str(results).split())


def test_a_pair_of_an_axis_and_a_field_is_found_and_worded(discover):
    results = discover(predict(is_who_on_law))
    assert confirmed(results) == ["question_word is who and field:topic is law"]
    row = results.rows[0]
    assert row["count"] == sum(map(is_who_on_law, EXAMPLES))
    assert row["low"] < 60 < row["high"]
    assert row["deficit"] == pytest.approx(row["rest"] - row["score"])
    assert results.blocks[0].startswith(
        "predictions-1 loses most on questions whose question word is 'who', and whose topic is 'law'"
    )
    shown = [example for example in EXAMPLES if example.id in row["examples"].split()]
    assert len(shown) == 2
    assert all(is_who_on_law(example) and example.question in said(results) for example in shown)


def test_the_numbers_are_those_of_the_half_that_was_not_searched(discover, tmp_path):
    predictions = predict(is_law)
    row = discover(predictions, seed=3).rows[0]
    table = subbench.leaderboard(tmp_path / "store", metric="f1").per_example()
    table["law"] = table["id"].isin([example.id for example in EXAMPLES if is_law(example)])
    searching = split_in_halves(table["document"].to_numpy(), 3).searching
    assert not set(table["document"][searching]) & set(table["document"][~searching])
    for half, column in (~searching, "deficit"), (searching, "search_deficit"):
        means = table[half].groupby("law")["score"].mean()
        assert row[column] == pytest.approx(means[False] - means[True])
    assert discover(predictions, seed=4).rows[0]["deficit"] != row["deficit"]


def test_a_measure_is_cut_at_a_quartile(discover):
    lengths = sorted(len(example.context.split()) for example in EXAMPLES)
    quartile = lengths[899]
    results = discover(predict(lambda example: len(example.context.split()) > quartile))
    assert confirmed(results) == [f"context_length > {quartile}"]
    assert results.rows[0]["words"] == f"questions on passages of over {quartile} words"


def test_distinct_slices_come_by_the_loss_that_they_explain(discover):
    def is_weak(example):
        return is_who_on_law(example) or example.fields["topic"] == "art"

    results = discover(predict(is_weak))
    assert confirmed(results) == ["field:topic is art", "question_word is who and field:topic is law"]


def test_the_order_of_the_file_plays_no_part(discover):
    predictions = predict(is_law)
    assert discover(predictions).rows == discover(predictions, EXAMPLES[::-1]).rows


def test_a_metric_where_lower_is_better_gives_the_same_deficit(discover):
    errors = subbench.FunctionMetric("errors", lambda answer, e: 100 * (answer.text != e.answer.text), (0, 100), False)
    predictions = predict(is_law)
    by_errors = discover(predictions, metric=errors).rows[0]
    by_f1 = discover(predictions).rows[0]
    assert by_errors["score"] == pytest.approx(100 - by_f1["score"])
    for column in "slice", "deficit", "low", "high", "confirmed":
        assert by_errors[column] == pytest.approx(by_f1[column])


def test_of_two_systems_it_finds_where_the_second_loses(discover):
    def is_art(example):
        return example.fields["topic"] == "art"

    first = predict(is_art)
    second = predict(lambda example: is_art(example) or is_law(example), seed=2)
    results = discover([first, second])
    assert confirmed(results) == ["field:topic is law"]
    assert (results.rows[0]["against"], results.rows[0]["model"]) == ("predictions-1", "predictions-2")
    assert results.rows[0]["score"] == pytest.approx(-60, abs=10)
    assert not confirmed(discover([second, first]))


def test_to_gain_less_than_elsewhere_is_not_to_lose(discover):
    results = discover([predict(usual=0.2), predict(is_law, weak=0.3, seed=2)])
    assert not confirmed(results)
    assert said(results).startswith("No slice is confirmed where predictions-2 loses to predictions-1")


@pytest.mark.parametrize(
    ("examples", "usual", "reason"),
    [
        (EXAMPLES[:50], 0.5, "a search needs 100 test examples or more, and this test has 50"),
        (make_examples(200, per_passage=200), 0.5, "a search needs 6 test documents or more, and this test has 1"),
        (EXAMPLES, 1, "every example has the same f1"),
    ],
)
def test_it_says_when_nothing_can_be_confirmed(discover, examples, usual, reason):
    results = discover(predict(usual=usual, examples=examples), examples)
    assert results.rows == []
    assert results.blocks == [f"Nothing can be confirmed: {reason}."]


def test_it_shares_its_cells_with_eval(discover, tmp_path):
    @dataclass(frozen=True)
    class Reader:
        name: str = "reader"

        def fingerprint(self):
            return "1"

        def load(self):
            return self

        def run(self, sample, test, seed):
            return ["wool"] * len(test)

    discover(model=Reader())
    cells = {path: path.stat().st_mtime_ns for path in (tmp_path / "store").glob("cells/*/text.parquet")}
    subbench.eval(model=Reader(), test=Toy(test=tuple(EXAMPLES)), out=tmp_path / "store", quiet=True)
    assert {path: path.stat().st_mtime_ns for path in (tmp_path / "store").glob("cells/*/text.parquet")} == cells
    assert len(cells) == len(subbench.list_store(tmp_path / "store").rows) == 1


PLUGIN = """
class Slow:
    name = "slow"
    rules = {"law": "law", "other": "other"}
    def fingerprint(self): return "1"
    def fit(self, examples): return self
    def assign(self, examples): return ["law" if e.fields["topic"] == "law" else "other" for e in examples]

@subbench.hookimpl
def subbench_axes():
    return [
        subbench.QuantileAxis("lot", lambda example: int(example.id[1:]) % 100, phrase="with a lot of {}"),
        subbench.QuantileAxis("broken", lambda example: 1 / 0),
        Slow(),
    ]
"""


def test_a_plugins_axes_are_searched_unless_they_are_slow_or_broken(discover, install, capsys, tmp_path):
    install("more_axes", PLUGIN)
    results = discover(predict(lambda example: int(example.id[1:]) % 100 > 74))
    assert results.rows[0]["words"] == "questions with a lot of over 74"
    assert "broken is not searched. The axis 'broken'" in capsys.readouterr().err
    assert "names it: question_type, slow." in said(results)
    assert "random" not in said(results)

    assert confirmed(discover(predict(is_law), axis="slow")) == ["slow is law"]
    assert len(list((tmp_path / "store").glob("fits/*.json"))) == 1
    with pytest.raises(SubbenchError, match="The axis 'broken'.*ZeroDivisionError"):
        discover(predict(is_law), axis="broken")


def test_the_users_text_stays_text(discover):
    topic = "<b>\x1b[2J{0}"
    examples = [replace(e, fields={"topic": topic if is_law(e) else "x", "tags": [1]}) for e in EXAMPLES]
    results = discover(predict(is_law), examples)
    assert confirmed(results) == [f"field:topic is {topic}"]
    assert "\x1b" not in str(results)
    assert "&lt;b&gt;" in results._repr_html_()
    assert "not searched: tags." in said(results)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({}, "nothing to score"),
        ({"predictions": [predict(seed=seed) for seed in range(3)]}, "one system, or two"),
        ({"predictions": predict(), "axis": "answer_lenght"}, "Did you mean 'answer_length'"),
        (
            {"predictions": predict(), "metric": subbench.FunctionMetric("size", lambda *_: 1, (0, 1), None)},
            "size only describes predictions",
        ),
    ],
)
def test_a_mistake_is_refused_before_anything_is_stored(discover, tmp_path, changes, message):
    with pytest.raises(SubbenchError, match=message):
        discover(**changes)
    assert not (tmp_path / "store").exists()


def write_csv(path, examples, fields=True):
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["id", "text", "question", "answer", *(["topic", "year"] if fields else [])])
        for e in examples:
            writer.writerow([e.id, e.context, e.question, e.answer.text, *(e.fields.values() if fields else [])])


def is_late_law(example):
    return is_law(example) and example.fields["year"] > 1949


def is_of_middle_length(example):
    return 15 < len(example.context.split()) <= 31


@pytest.mark.parametrize(
    ("is_weak", "data"),
    [
        (is_late_law, {"test": "my data.csv"}),
        (is_of_middle_length, {"dataset": "my data.csv"}),
        (is_who_on_law, {"train": "bare.csv", "test": "my data.csv"}),
    ],
)
def test_the_printed_command_trains_on_exactly_the_slice(tmp_path, monkeypatch, capsys, is_weak, data):
    monkeypatch.chdir(tmp_path)
    write_csv(tmp_path / "my data.csv", EXAMPLES)
    write_csv(tmp_path / "bare.csv", EXAMPLES[:100], fields=False)
    results = subbench.discover(predictions=predict(is_weak, weak=0.1), columns="context=text", **data)
    row = results.rows[0]
    assert " and " in row["slice"]
    assert row["command"] in results.blocks

    words = shlex.split(row["command"])
    axis = words[words.index("--axis") + 1]
    subdomain = words[words.index("--train-on") + 1].partition("=")[0]
    parts = subbench.describe(axis=axis, test="my data.csv", columns="context=text").rows
    assert [part["count"] for part in parts if part["subdomain"] == subdomain] == [row["count"]]

    capsys.readouterr()
    assert not app([*words[1:], "--seeds", "1", "--format", "json", "--quiet"], standalone_mode=False)
    rows = [row for row in json.loads(capsys.readouterr().out) if row["tested_on"] == subdomain]
    assert {row["model"] for row in rows} == {"baseline"}
    assert len({row["trained_on"] for row in rows}) == 3


@pytest.mark.slow
@pytest.mark.parametrize(("system", "deficits"), [("bert_ensemble", (6.4, 9.4)), ("match_lstm_ensemble", (17.3, 20))])
def test_far_answers_are_weak_on_squad(data, tmp_path, system, deficits):
    predictions = data / "predictions" / f"squad1-{system}.json"
    row = subbench.discover(predictions=predictions, axis="answer_distance", out=tmp_path).rows[0]
    assert (row["slice"], row["count"], row["confirmed"]) == ("answer_distance > 4", 2288, True)
    assert fmean([row["deficit"], row["search_deficit"]]) == pytest.approx(fmean(deficits), abs=0.5)


@pytest.mark.parametrize(("value", "others"), [("NA", ["EU", "Asia"]), (None, [1, 2, 3, 4])])
def test_examples_that_have_no_value_of_a_field_are_a_slice(discover, value, others):
    examples = [
        replace(example, fields={"region": value if is_law(example) else others[number % len(others)]})
        for number, example in enumerate(EXAMPLES)
    ]
    results = discover(predict(is_law), examples, axis="field:region")
    assert confirmed(results) == ["field:region is missing"]
    assert results.rows[0]["count"] == sum(map(is_law, EXAMPLES))
    assert "keep_na=true" in said(results)
