"""A median axis can be cut at other places, and crossed with another axis."""

import pytest
from fakes import Toy, example, examples
from hypothesis import given
from hypothesis import strategies as st

import subbench
from subbench import Example, QuantileAxis, SubbenchError


def describe_lengths(spec, answer_lengths):
    """Return the name, rule and count of each subdomain for answers of these lengths, and the notes."""
    dataset = Toy(train=tuple(example(f"e{number}", words) for number, words in enumerate(answer_lengths)))
    results = subbench.describe(axis=spec, dataset=dataset)
    rows = [(row["subdomain"], row["rule"], row["count"]) for row in results.rows if row["split"] == "train"]
    return rows, results.notes


@given(st.lists(st.integers(0, 9), min_size=2), st.sampled_from(["low", "high"]))
def test_a_rule_is_true_of_exactly_its_examples(values, ties):
    examples = [Example(str(value), "", "") for value in values]
    fitted = QuantileAxis("x", lambda example: int(example.id), ("a", "b", "c"), ties=ties).fit(examples)
    for value, label in zip(values, fitted.assign(examples), strict=True):
        assert [name for name, rule in fitted.rules.items() if eval(rule, {"x": value})] == [label]


def test_bins_and_edges():
    assert describe_lengths("answer_length:bins=3", [1, 2, 3, 4, 5, 6, 6])[0] == [
        ("q1", "words <= 3", 3),
        ("q2", "3 < words <= 5", 2),
        ("q3", "words > 5", 2),
    ]
    assert describe_lengths("answer_length:edges=2/5,ties=high", [1, 2, 3, 5])[0] == [
        ("bin1", "words < 2", 1),
        ("bin2", "2 <= words < 5", 2),
        ("bin3", "words >= 5", 1),
    ]


def test_quantiles_that_coincide_are_merged_and_said():
    rows, notes = describe_lengths("answer_length:bins=4", [1] * 9 + [5])
    assert [count for *_, count in rows] == [9, 1]
    assert "2 subdomains, not 4" in notes[0]


@pytest.mark.parametrize("options", ["edges=3/1", "edges=1/1", "bins=3,edges=2", "bins=1", "edges=a", "ties=up"])
def test_bad_options_are_refused(options):
    with pytest.raises(SubbenchError, match="answer_length"):
        describe_lengths(f"answer_length:{options}", [1, 2, 3])


def test_each_side_of_a_crossing_has_its_own_options():
    rows, _ = describe_lengths("answer_length:edges=1e+0+answer_length:edges=4", [1, 2, 3, 5])
    assert {name: count for name, _, count in rows} == {
        "short+short": 1,
        "short+long": 0,
        "long+short": 2,
        "long+long": 1,
    }


def test_a_crossing_trains_on_each_combination(study):
    results = study(axis="answer_length+random", sizes=[5], dataset=Toy(test=examples("t", 20, 20)))
    assert {row["trained_on"] for row in results.rows} == {"short+a", "short+b", "long+a", "long+b", "mixed"}
