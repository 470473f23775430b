"""`--match` leaves the gap that an axis has of its own, and a crossing gives each factor's."""

import json
from collections import Counter
from dataclasses import replace
from pathlib import Path

import pytest
from fakes import Toy
from learner import BY_COLOUR, BY_SHAPE, linked

import subbench
from subbench import SubbenchError

DATA = linked()


@pytest.fixture
def by_colour(study):
    def run(**changes):
        usual = {"axis": "field:colour", "dataset": DATA, "sizes": 200, "seeds": 2, "metric": "f1", "control": False}
        return study(**usual | changes)

    return run


def test_a_gap_that_belongs_to_another_field_goes(by_colour):
    assert by_colour(model=BY_SHAPE).rows[0]["gap"] > 25
    matched = by_colour(model=BY_SHAPE, match="field:shape").rows[0]
    assert abs(matched["gap"]) < 3
    assert (matched["axis"], matched["matched_on"]) == ("field:colour", "field:shape")


def test_the_axiss_own_gap_stays(by_colour):
    matched = by_colour(model=BY_COLOUR, match="field:shape").rows[0]
    assert matched["gap_low"] < 70 < matched["gap_high"]
    assert matched["verdict"] == "gap"


def test_every_row_has_the_common_make_up_and_its_samples_nest(tmp_path):
    counts = Counter((example.fields["colour"], example.fields["shape"]) for example in DATA.train)
    fewest = {shape: min(counts["red", shape], counts["blue", shape]) for shape in ("round", "square")}
    share = fewest["round"] / sum(fewest.values())
    rows = ["red", "blue", "mixed", "red=0.25"]
    written = subbench.export(dataset=DATA, axis="field:colour", match="field:shape", train_on=rows, to=tmp_path)
    for row in (row for row in written.rows if row["split"] == "train"):
        shapes = [json.loads(line)["shape"] for line in Path(row["file"]).read_text().splitlines()]
        assert len(shapes) >= sum(fewest.values())
        assert all(abs(shapes[:size].count("round") - share * size) <= 1 for size in range(len(shapes)))


def test_test_scores_are_weighted_to_the_make_up(tmp_path):
    """The system is right on round things alone, so matched subdomains all score the common share of those."""
    predictions = {e.id: e.id if e.fields["shape"] == "round" else "wrong" for e in DATA.test}
    counts = Counter((example.fields["colour"], example.fields["shape"]) for example in DATA.test)
    share = counts["blue", "round"] / (counts["blue", "round"] + counts["red", "square"])
    results = subbench.eval(
        dataset=DATA, predictions=predictions, axis="field:colour", match="field:shape", metric="f1", out=tmp_path / "s"
    )
    scores = {row["tested_on"]: row["score"] for row in results.rows}
    assert scores["red"] == pytest.approx(100 * share) == scores["blue"]
    assert scores["all"] == pytest.approx(100 * (counts["red", "round"] + counts["blue", "round"]) / 2000)


def test_a_stratum_that_one_subdomain_lacks_is_left_out_and_counted(by_colour):
    def with_flat_reds(examples):
        flat = {"colour": "red", "shape": "flat"}
        return tuple(replace(e, fields=flat) if n % 10 == 0 else e for n, e in enumerate(examples))

    data = Toy(with_flat_reds(DATA.train), with_flat_reds(DATA.test))
    results = by_colour(model=BY_SHAPE, dataset=data, match="field:shape")
    assert "10.0% of the training examples and 10.0% of the test examples (those in flat)" in " ".join(results.notes)
    counts = {row["tested_on"]: row["count"] for row in results.rows}
    assert (counts["red"] + counts["blue"], counts["all"]) == (1800, 2000)


def test_axes_with_nothing_in_common_are_refused(by_colour, tmp_path):
    with pytest.raises(SubbenchError, match="Can't match field:colour on field:shape: no subdomain"):
        by_colour(model=BY_SHAPE, dataset=linked(link=1), match="field:shape")
    assert not (tmp_path / "store").exists()


def test_matched_results_rank_apart_and_survive_publishing(by_colour, tmp_path):
    store = tmp_path / "store"
    by_colour(model=[BY_SHAPE, BY_COLOUR])
    assert json.loads((store / "store.json").read_text())["subbench_store"] == 1
    by_colour(model=[BY_SHAPE, BY_COLOUR], match="field:shape", train_on=["red", "blue", "red=0/0.1/0.5"])
    assert json.loads((store / "store.json").read_text())["subbench_store"] == 2
    board = subbench.leaderboard(store, axis="field:colour")
    gaps = {(row["model"], row["matched_on"]): row["gap"] for row in board.rows if row["trained_on"] is None}
    assert gaps["by-shape", None] > 25 > 3 > gaps["by-shape", "field:shape"]
    assert len([row for row in board.rows if row["trained_on"]]) == 6
    subbench.publish(store, to=tmp_path / "copy")
    assert subbench.leaderboard(tmp_path / "copy").rows == board.rows


def test_a_crossing_gives_each_factors_own_gap(by_colour):
    results = by_colour(model=BY_SHAPE, axis="field:colour+field:shape", sizes=100)
    row = results.rows[0]
    assert abs(row["gap[field:colour]"]) < 3
    assert row["gap_low[field:shape]"] < 70 < row["gap_high[field:shape]"]
    assert "Each factor's own gap" in str(results)


def test_describe_prints_the_command_that_matches_linked_axes():
    results = subbench.describe(dataset=DATA, axis="field:colour", by="field:shape")
    assert "subbench run --axis field:colour --match field:shape --model baseline" in " ".join(results.blocks[1:])
