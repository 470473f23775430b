"""`--train-on` chooses the rows, and `--sizes all` gives each all that it has."""

import json
from collections import Counter
from pathlib import Path

import pytest
from fakes import RUNS, Toy, examples
from hypothesis import given
from hypothesis import strategies as st

import subbench
from subbench import SubbenchError
from subbench.study.sampling import interleave


@pytest.fixture(autouse=True)
def no_earlier_runs():
    RUNS.clear()


def samples():
    return [[example.id for example in sample] for sample, _, _ in RUNS]


def read_ids(file):
    return [json.loads(line)["id"] for line in Path(file).read_text().splitlines()]


def long_counts():
    return [sum(len(example.answer.text.split()) == 3 for example in sample) for sample, _, _ in RUNS]


@pytest.mark.parametrize(
    ("spec", "rows", "longs"),
    [
        ("long", ["long"], [40]),
        ("balanced", ["balanced"], [20]),
        ("long=0.05", ["long=0.05"], [2]),
        ("long=5%", ["long=0.05"], [2]),
        ("long=0/.10/0.25/1", ["long=0", "long=0.1", "long=0.25", "long=1"], [0, 4, 10, 40]),
        ("long=0.3,short=0.7", ["long=0.3,short=0.7"], [12]),
        (["short", "long=0.5", "long=0.50"], ["short", "long=0.5"], [0, 20]),
    ],
)
def test_each_row_has_its_share(study, spec, rows, longs):
    results = study(train_on=spec, sizes=40)
    assert list(dict.fromkeys(row["trained_on"] for row in results.rows)) == rows
    assert long_counts() == longs
    assert all(len(set(sample)) == 40 for sample in samples())


def test_samples_nest(study):
    study(train_on="long=0.3", sizes=[7, 20, 60])
    small, middle, large = samples()
    assert (large[:7], large[:20]) == (small, middle)


def test_a_share_of_none_or_all_is_a_cell_that_the_store_has(study):
    study()
    RUNS.clear()
    results = study(train_on=["long=0/1", "mixed"])
    assert RUNS == []
    assert {row["gap"] for row in results.rows} == {None}


def test_the_gap_needs_every_subdomains_row(study):
    assert {row["gap"] for row in study(train_on=["short", "long", "balanced"], metric="f1").rows} == {50}


def test_all_is_everything_that_a_row_has(study):
    results = study(sizes="all")
    assert {(row["trained_on"], row["size"]) for row in results.rows} == {("short", 60), ("long", 40), ("mixed", 100)}
    assert sorted(map(len, map(set, samples()))) == [40, 60, 100]
    assert {row["gap"] for row in results.rows} == {None}


def test_a_subdomain_too_small_to_train_on_is_still_tested_on(study):
    results = study(dataset=Toy(train=examples("train", 199, 1)), train_on="mixed", sizes="all")
    assert {row["tested_on"] for row in results.rows} == {"short", "long", "all"}
    balanced = study(dataset=Toy(train=examples("train", 199, 1)), train_on="balanced")
    assert "too few examples for a part in balanced: long." in " ".join(balanced.notes)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"train_on": "long=0.9", "sizes": 80}, "filled only to 44 .*'long' has 40.*--sizes 44"),
        ({"train_on": "long=0.01"}, "comes to no example at size 10"),
        ({"train_on": "long=5"}, "come to over 1"),
        ({"train_on": "long=0.6,short=0.6"}, "come to over 1"),
        ({"train_on": "long=0.3,short=0.3"}, "no subdomain is left for the rest"),
        ({"train_on": "lung=0.3"}, "no subdomain 'lung'. Did you mean 'long'"),
        ({"train_on": "middle"}, "no subdomain 'middle'"),
        ({"train_on": "long=-1"}, "Can't read --train-on"),
        ({"train_on": "long=0.1,long=0.2"}, "twice"),
    ],
)
def test_a_row_that_cannot_be_drawn_is_refused_before_training(study, changes, message):
    with pytest.raises(SubbenchError, match=message):
        study(**changes)
    assert RUNS == []


def test_export_writes_the_very_sample(study, tmp_path):
    study(train_on="long=0.25", sizes=20)
    written = subbench.export(dataset=Toy(), axis="answer_length", train_on="long=0.25", sizes=20, to=tmp_path / "mix")
    ids = {row["split"]: read_ids(row["file"]) for row in written.rows}
    assert ids["train"] == samples()[0]
    assert len(ids["test"]) == 10
    subbench.export(dataset=Toy(), axis="answer_length", train_on="mixed", sizes=20, to=tmp_path / "mix")
    assert {file.parent.name for file in (tmp_path / "mix").rglob("train.jsonl")} == {"long-0.25", "mixed"}


@given(st.lists(st.tuples(st.integers(0, 60), st.integers(1, 20)), min_size=2, max_size=4))
def test_every_start_of_a_mixture_is_near_its_shares(parts):
    orders = [[100 * number + position for position in range(count)] for number, (count, _) in enumerate(parts)]
    total = sum(weight for _, weight in parts)
    merged = interleave([(order, weight / total) for order, (_, weight) in zip(orders, parts, strict=True)])
    assert len(set(merged)) == len(merged) >= min(count * total // weight for count, weight in parts) - len(parts)
    for size in range(len(merged) + 1):
        counts = Counter(index // 100 for index in merged[:size])
        assert all(abs(counts[number] - size * weight / total) < 1.5 for number, (_, weight) in enumerate(parts))
