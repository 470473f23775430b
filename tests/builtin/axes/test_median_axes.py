"""The six median axes measure what the paper measures."""

from collections import Counter

import pytest

from subbench import Answer, Example
from subbench.builtin.datasets.public import Squad
from subbench.registry.registry import Registry


def resolve_axis(spec):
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
    assert {name: resolve_axis(name).measure(example) for name in expected} == expected


@pytest.mark.parametrize("name", ["answer_length", "answer_position_char", "answer_position_sentence"])
def test_an_unanswerable_question_is_in_no_answer_subdomain(name):
    assert resolve_axis(name).measure(Example("1", "Text.", "Why?")) is None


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
    fitted = resolve_axis(spec).fit(squad[0])
    for split, expected in zip(squad, (train, test), strict=True):
        counts = Counter(fitted.assign(split))
        assert tuple(counts[name] for name in fitted.rules) == expected


def test_sentence_positions_on_squad_are_within_one_percent_of_ko_et_al(squad):
    counts = Counter(min(4, value) for value in resolve_axis("answer_position_sentence").measures(squad[0]))
    assert [counts[sentence] for sentence in range(5)] == pytest.approx([28263, 20593, 15567, 10379, 12610], rel=0.011)
