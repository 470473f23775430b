"""The axis `field:NAME` splits a user's column by category or by quantile."""

import json

import pytest
from formats import SAMPLE, frame, write

import subbench
from subbench import SubbenchError


def count_subdomains(values, axis="field:Level"):
    records = [{"context": f"c{n}", "question": "?", "answer": "c", "level": value} for n, value in enumerate(values)]
    return {row["subdomain"]: row["count"] for row in subbench.describe(axis=axis, test=records).rows}


@pytest.mark.parametrize(
    ("values", "counts"),
    [
        (["news", "law ", "law", None, ""], {"law": 2, "news": 1}),
        (["caf\u00e9", "cafe\u0301", "law"], {"caf\u00e9": 2, "law": 1}),
        ([1, 2, 10, 20, None], {"low": 2, "high": 2}),
        (["1", "2.5", "10", "20", "NA"], {"low": 2, "high": 2}),
        (["1", "2", "10", "20", "#N/A", "<NA>"], {"low": 2, "high": 2}),
        (["5%", "0.1", "25%", "100%"], {"low": 2, "high": 2}),
        (["0,5", "2,5", "10", "20"], {"low": 2, "high": 2}),
        ([0, 1.0, "1.0", "1", "NA"], {"0": 1, "1": 3}),
        ([True, "TRUE", "false"], {"true": 2, "false": 1}),
        (["007", "012", "013"], {"007": 1, "012": 1, "013": 1}),
        (["all", "mixed"], {"'all'": 1, "'mixed'": 1}),
    ],
)
def test_a_field_splits_by_category_or_by_quantile(values, counts):
    assert count_subdomains(values) == counts


def test_a_fields_options_and_refusals():
    assert count_subdomains([1, 2, 3], "field:level:kind=category") == {"1": 1, "2": 1, "3": 1}
    assert count_subdomains(range(9), "field:level:bins=3") == {"q1": 3, "q2": 3, "q3": 3}
    for values, axis, message in [
        (["1", "2", "3", "n/a"], "field:level", "example 'row-4' has 'n/a'"),
        (["1,234", "2", "3"], "field:level", "has '1,234'"),
        (["a"], "field:levle", "Did you mean 'level'"),
    ]:
        with pytest.raises(SubbenchError, match=message):
            count_subdomains(values, axis)


def test_a_field_of_a_squad_file_serves_a_study(tmp_path, study):
    content = json.loads(write(tmp_path, "squad.json").read_text())
    for number, article in enumerate(content["data"]):
        article["source"] = ["wiki", "news"][number % 2]
    path = tmp_path / "a.json"
    path.write_text(json.dumps(content))
    assert {row["trained_on"] for row in study(dataset=path, axis="field:source").rows} == {"wiki", "news", "mixed"}


def test_a_category_with_no_test_example_is_named_and_left_out(study, capsys):
    train = frame(SAMPLE[:90]).assign(topic=["a", "b", "c"] * 30)
    test = frame(SAMPLE[90:150]).assign(topic=["a", "b"] * 30)
    results = study(dataset=None, train=train, test=test, axis="field:topic")
    assert {row["trained_on"] for row in results.rows} == {"a", "b", "mixed"}
    assert "no test example is in: c" in capsys.readouterr().err
