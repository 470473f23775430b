"""The built-in datasets, and what other names stand for."""

import pytest

import subbench
from subbench import SubbenchError


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ({"dataset": "sqaud"}, "Did you mean 'squad'"),
        ({"dataset": "data/mine.json"}, "no file data/mine.json"),
        ({"dataset": "xquad"}, "nothing to train on"),
        ({"test": "demo"}, "nothing to train on"),
        ({"train": "xquad"}, "no training split"),
        ({"train": "demo", "test": "xquad:language=fr"}, "language can't be 'fr'"),
    ],
)
def test_data_that_cannot_serve_is_refused(study, data, message):
    with pytest.raises(SubbenchError, match=message):
        study(**{"dataset": None} | data)


def test_newsqa_dev_is_whole(data):
    rows = subbench.describe(axis="answer_position_char", test="newsqa").rows
    assert sum(row["count"] for row in rows) == 4212
    assert float(rows[0]["rule"].split()[-1]) == pytest.approx(420, abs=0.5)
