"""F1 and exact match follow SQuAD's rules."""

import pytest

from subbench import Answer, Example
from subbench.builtin.metrics import exact_match, f1


@pytest.mark.parametrize(
    ("prediction", "golds", "expected_match", "expected_f1"),
    [
        ("The Eiffel Tower!", ["eiffel  tower"], 100, 100),
        ("tower", ["Eiffel Tower", "the tall Eiffel Tower"], 0, 200 / 3),
        ("Zoe\u0308", ["Zo\u00eb"], 100, 100),
        ("go go go", ["go"], 0, 50),
        ("theatre", ["atre"], 0, 0),
        ("", ["Paris"], 0, 0),
        ("", [], 100, 100),
        ("Paris", [], 0, 0),
        ("", [".", "Paris"], 0, 0),
    ],
)
def test_scores(prediction, golds, expected_match, expected_f1):
    example = Example("1", "", "", tuple(map(Answer, golds)))
    assert exact_match(Answer(prediction), example) == expected_match
    assert f1(Answer(prediction), example) == pytest.approx(expected_f1)
