from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from subbench import Answer, Example, QuantileAxis
from subbench.builtin.datasets import Squad
from subbench.core.registry import Registry


def axis(spec):
    return Registry().resolve("axis", spec)


@pytest.fixture(scope="module")
def squad(data):
    return Squad().load("train"), Squad().load("test")


def test_the_six_measures_use_the_annotated_place():
    context = "Ada met Bob, at last.\n\nThey spoke. Then Bob Smith left."
    example = Example("1", context, " Who  left first? ", (Answer("Bob Smith", 40), Answer("Bob", 8)))
    expected = {
        "context_length": 11,
        "question_length": 3,
        "answer_length": 2,
        "answer_position_char": 40,
        "answer_position_word": 11,
        "answer_position_sentence": 2,
    }
    assert {name: axis(name).measure(example) for name in expected} == expected


@pytest.mark.parametrize("name", ["answer_length", "answer_position_char", "answer_position_sentence"])
def test_an_unanswerable_question_is_in_no_answer_subdomain(name):
    assert axis(name).measure(Example("1", "Text.", "Why?")) is None


@given(st.lists(st.integers(0, 9), min_size=2), st.sampled_from(["low", "high"]))
def test_a_rule_is_true_of_exactly_its_examples(values, ties):
    examples = [Example(str(value), "", "") for value in values]
    fitted = QuantileAxis("x", lambda e: int(e.id), ("a", "b", "c"), ties=ties).fit(examples)
    for value, label in zip(values, fitted.assign(examples), strict=True):
        assert [name for name, rule in fitted.rules.items() if eval(rule, {"x": value})] == [label]


@pytest.mark.parametrize(
    ("spec", "train", "test"),
    [
        ("context_length", (44345, 43254), (5174, 5396)),
        ("question_length", (53338, 34261), (6256, 4314)),
        ("answer_length", (52578, 35021), (6309, 4261)),
        ("answer_position_char", (43873, 43726), (5257, 5313)),
        ("answer_length:ties=high", (30267, 57332), (3429, 7141)),
    ],
)
def test_counts_on_squad(squad, spec, train, test):
    fitted = axis(spec).fit(squad[0])
    counts = [Counter(fitted.assign(split)) for split in squad]
    assert [tuple(count[name] for name in fitted.rules) for count in counts] == [train, test]


def test_sentence_positions_on_squad_are_within_one_percent_of_ko_et_al(squad):
    counts = Counter(min(4, value) for value in axis("answer_position_sentence").measures(squad[0]))
    assert [counts[n] for n in range(5)] == pytest.approx([28263, 20593, 15567, 10379, 12610], rel=0.011)
