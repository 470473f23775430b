import csv
import json
import shlex
import shutil
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from fakes import Parrot, Toy, examples, fixed, quiz

import subbench
from subbench import SubbenchError

GOOD, BIASED, NEVER = fixed("good", "1", "1110"), fixed("biased", "1", "1000"), fixed("never", "0", "0")
PLUGIN = """
@subbench.hookimpl
def subbench_models():
    return [Parrot(), Parrot(name="other")]

@subbench.hookimpl
def subbench_datasets():
    return [Toy()]
"""


@pytest.fixture
def store(tmp_path):
    return tmp_path / "store"


def said(results):
    return " ".join(str(results).split())


def test_models_are_ranked_by_their_score_outside_and_never_by_their_gap(study, store):
    study(model=[NEVER, BIASED, GOOD], dataset=quiz(40), seeds=2, metric="f1")
    results = subbench.leaderboard(store)
    found = [(row["rank"], row["model"], row["out_of_subdomain"], row["gap"]) for row in results.rows]
    assert found == [(1, "good", 75, 25), (2, "biased", 25, 75), (3, "never", 0, 0)]
    promised = "dataset axis size metric rank model seeds out_of_subdomain low high in_subdomain mixed worst gap"
    assert list(results.to_pandas())[:16] == [*promised.split(), "gap_low", "gap_high"]
    assert results.rows[0]["mixed"] == 87.5
    assert r"\textbf{75.0}" in results.render("latex")
    assert r"\textbf{25.0}" not in results.render("latex")
    assert "**75.0**" in results.render("markdown")
    assert "<b>75.0" in results._repr_html_()


def test_tables_show_one_size_and_metric_and_rows_have_them_all(study, store):
    study(axis=["answer_length", "random"], sizes=[5, 10])
    results = subbench.leaderboard(store)
    assert len(results.rows) == 8
    titles = [block.title for block in results.blocks]
    assert [title.partition(" (")[0] for title in titles] == [
        "f1 on toy by answer_length, size 10",
        "f1 on toy by random, size 10",
        "Out of subdomain by axis: f1 on toy, size 10",
        "Gap by axis: f1 on toy, size 10",
    ]
    assert "other sizes (5), and --metric shows exact_match" in said(results)
    (row,) = subbench.leaderboard(store, axis="random", size=5, metric="exact_match", dataset="toy").rows
    assert (row["axis"], row["size"], row["metric"]) == ("random", 5, "exact_match")


@pytest.mark.parametrize(
    ("filters", "message"),
    [
        ({"axis": "answer_lenght"}, "Did you mean 'answer_length'"),
        ({"size": 7}, "no size '7'.*They have: 10"),
        ({"model": "x"}, "They have: parrot"),
        ({"metric": "predicted_length"}, "ranks no model"),
    ],
)
def test_a_filter_that_finds_nothing_says_what_there_is(study, store, filters, message):
    study(metric=["f1", "predicted_length"])
    with pytest.raises(SubbenchError, match=message):
        subbench.leaderboard(store, **filters)


def test_stores_merge_into_the_leaderboard_of_one(study, tmp_path):
    for out, models in {"a": [GOOD], "b": [GOOD, BIASED], "both": [GOOD, BIASED]}.items():
        study(model=models, dataset=quiz(), seeds=2, out=tmp_path / out)
    assert subbench.leaderboard(tmp_path / "a", tmp_path / "b").rows == subbench.leaderboard(tmp_path / "both").rows


def namesake_axis():
    return subbench.QuantileAxis("answer_length", lambda example: int(example.id[-1]))


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"eval_size": 8}, "their test examples differ"),
        ({"dataset": Toy(train=examples("other", 60, 40))}, "their training examples differ"),
        ({"axis": namesake_axis()}, "their subdomains differ"),
        ({"sizes": [20]}, "--size shows the other sizes"),
        ({"model": fixed("tuned", "1", "1", fine_tuned=True), "dataset": quiz()}, "ranked apart"),
    ],
)
def test_what_is_not_comparable_is_kept_apart_with_the_reason(study, store, change, reason):
    study(metric="f1", **({"model": GOOD, "dataset": quiz()} if "model" in change else {}))
    study(**{"metric": "f1", "model": Parrot(name="other"), **change})
    results = subbench.leaderboard(store)
    assert [(row["rank"], row["rank_last"]) for row in results.rows] == [(1, 1), (1, 1)]
    assert reason in said(results)


def test_the_command_for_what_is_missing_fills_it(cli, install, tmp_path):
    install("toys", PLUGIN)
    usual = ["run", "--dataset", "toy", "--sizes", 10, "--seeds", 2, "--no-control", "--out", "my store"]
    cli(*usual, "--axis", "answer_length", "--axis", "random", "--model", "parrot")
    cli(*usual, "--axis", "answer_length", "--model", "other:label=It's mine")
    shown = cli("leaderboard", "my store").stdout
    assert max(map(len, shown.splitlines())) <= 80
    assert "\x1b" not in shown
    command = shlex.split(shown.partition("To add it:")[2].replace("\\\n", ""))
    assert "4 cells: 0 in the store" in cli(*command[1:]).stderr
    assert "Missing" not in str(results := subbench.leaderboard(tmp_path / "my store"))
    rows = csv.DictReader(cli("leaderboard", "my store", "--format", "csv", "--metric", "f1").stdout.splitlines())
    assert [float(row["gap"]) for row in rows] == [row["gap"] for row in results.rows if row["metric"] == "f1"]


def test_a_half_finished_matrix_is_a_hole_and_never_a_mean(study, store):
    with pytest.raises(subbench.StudyFailed):
        study(model=[Parrot(), Parrot(name="broken", on_long="raise")], control=False, metric="f1")
    results = subbench.leaderboard(store)
    assert [(row["rank"], row["out_of_subdomain"], row["worst"]) for row in results.rows] == [(1, 50, 50), (None,) * 3]
    assert "1 of the 2 cells of answer_length" in said(results)


def test_a_seed_that_one_subdomain_lacks_is_left_out_of_all(study, store):
    model = fixed("mine", "1", "10")
    study(model=model, dataset=quiz(), seeds=3, control=False, metric="f1")
    cells = json.loads(next(store.glob("studies/*.json")).read_text())["cells"]
    shutil.rmtree(store / "cells" / cells[-1]["key"])
    results = subbench.leaderboard(store)
    assert (results.rows[0]["seeds"], results.rows[0]["gap"]) == (2, 50)
    assert "1 of the 6 cells" in said(results)


def test_an_empty_store_says_so(study, store):
    study()
    shutil.rmtree(store / "cells")
    with pytest.raises(SubbenchError, match="no finished cell"):
        subbench.leaderboard(store)


def cut(path):
    path.write_bytes(path.read_bytes()[:-9])


def shortened(path):
    pq.write_table(pq.read_table(path).slice(1), path)


def emptied(path):
    pq.write_table(pa.table({"score": [None] * 10}), path)


def flipped(path):
    page = pq.read_metadata(path).row_group(0).column(0)
    content = bytearray(path.read_bytes())
    content[page.data_page_offset - 2] ^= 1  # In the scores themselves, which end just before.
    path.write_bytes(content)


@pytest.mark.parametrize(
    ("files", "damage"),
    [
        *(("cells/*/scores/*", damage) for damage in (cut, shortened, emptied, flipped)),
        *(("partitions/*/test.parquet", damage) for damage in (cut, shortened, Path.unlink)),
        *(("tests/*/facts.parquet", damage) for damage in (cut, shortened, emptied)),
        *((files, cut) for files in ("studies/*", "store.json", "cells/*/cell.json")),
        *((files, lambda path: path.write_text("[]")) for files in ("studies/*", "store.json")),
    ],
)
def test_a_damaged_store_gives_a_clear_error(study, store, files, damage):
    study(metric="f1")
    damage(next(store.glob(files)))
    with pytest.raises(SubbenchError, match="Can't read|damaged"):
        subbench.leaderboard(store)


def test_evaluations_have_a_table_of_their_own_ranked_by_the_worst_subdomain(study, store):
    test = quiz(40).test
    uneven = {e.id: e.answer.text if at % 2 == 0 or at < 20 else "no" for at, e in enumerate(test)}
    even = {e.id: e.answer.text if at < 40 else "no" for at, e in enumerate(test)}
    study(model=GOOD, dataset=quiz(40), metric="f1")
    subbench.eval(predictions=[uneven, even], dataset=quiz(40), axis="answer_length", metric="f1", out=store)
    results = subbench.leaderboard(store)
    assert [(row["kind"], row["model"], row["rank"], row["worst"]) for row in results.rows] == [
        ("trained", "good", 1, 75),
        ("only tested", "predictions-2", 1, 50),
        ("only tested", "predictions-1", 2, 25),
    ]
    assert len(results.blocks) == 2


def test_an_evaluation_is_ranked_on_every_axis_that_the_stores_have_for_its_test(store):
    right = {example.id: example.answer.text for example in Toy().test}
    subbench.eval(predictions=right, dataset=Toy(), axis="answer_length", metric="f1", out=store)
    (file := store.parent / "other.json").write_text(json.dumps(right | {"test9": "no"}))
    subbench.eval(predictions=file, dataset=Toy(), metric="f1", out=store)
    found = [(row["axis"], row["worst"]) for row in subbench.leaderboard(store).rows]
    assert found == [("answer_length", 100), ("answer_length", 75), (None, 100), (None, 90)]


def test_per_example_scores_add_up_to_the_rows(study, store):
    results = study(seeds=2)
    frame = results.per_example()
    means = frame.groupby(["metric", "trained_on", "tested_on"]).score.mean().to_dict()
    rows = [row for row in results.rows if row["tested_on"] != "all"]
    assert means == {(row["metric"], row["trained_on"], row["tested_on"]): row["score"] for row in rows}
    assert set(frame.query("id == 'test7' and trained_on == 'long'").prediction) == {"test7 two three"}
    assert subbench.leaderboard(store).per_example().equals(frame)


def test_a_store_of_the_first_release_opens(tmp_path):
    store = Path(__file__).parents[1] / "stores" / "format-1"
    (row,) = subbench.leaderboard(store, metric="f1").rows
    assert [row[name] for name in ("model", "seeds", "in_subdomain", "gap")] == ["parrot", 2, 100, 50]
    assert row["verdict"] == "unclear"
    subbench.report(store, to=tmp_path / "out")
    assert "two three" in (tmp_path / "out" / "index.html").read_text()
