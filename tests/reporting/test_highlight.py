"""How predictions are marked in a passage."""

import pytest

from subbench import Answer
from subbench.reporting.html.highlight import highlight_answers


@pytest.mark.parametrize(
    ("right", "wrong", "expected"),
    [
        (Answer("Bob", 8), Answer("Bob"), [("wrong", "Bob"), ("", " met "), ("right", "Bob")]),
        (Answer("Bob met", 0), Answer("met Bob", 4), [("right", "Bob "), ("right wrong", "met"), ("wrong", " Bob")]),
        (Answer(""), Answer("Ada"), [("", "Bob met Bob")]),
    ],
)
def test_both_spans_are_marked_where_they_lie(right, wrong, expected):
    assert highlight_answers("Bob met Bob", {"right": right, "wrong": wrong}) == expected


def test_a_long_passage_is_cut_around_its_marks():
    stretches = highlight_answers("far " * 500 + "Ada" + " off" * 500, {"right": Answer("Ada", 2000)})
    assert [stretch.marks for stretch in stretches] == ["", "right", ""]
    assert sum(len(stretch.text) for stretch in stretches) < 400
