"""The spellings of a category are one subdomain."""

from collections import Counter
from dataclasses import replace
from itertools import permutations

import pytest
from fakes import Toy, example

import subbench
from subbench.builtin.axes.field import FieldAxis
from subbench.data.categories import category_key


def with_topics(topics):
    return [example(f"e{number}", 1, fields={"topic": topic}) for number, topic in enumerate(topics)]


def subdomains(train, test=None, **options):
    fitted = FieldAxis("field:topic", "topic", **options).fit(with_topics(train))
    return fitted.assign(with_topics(test or train))


@pytest.mark.parametrize(
    "spellings",
    [
        ["Law", "law", " LAW ", "law\u00a0"],
        ["Civil law", "civil  law", "civil\u00a0law", "civil\nlaw"],
        ["Straße", "STRASSE"],
        ["Caf\u00e9", "CAFE\u0301"],
        ["Law", "La\u200bw", "\ufefflaw \u200e", "Ｌａｗ"],
        ["ガス", "ｶﾞｽ"],
        [1, 1.0, "1", "1.0"],
        [True, "TRUE", "true"],
        [{"a": 1, "b": [2]}, {"b": (2,), "a": 1}],
    ],
)
def test_spellings_of_one_category_have_one_key(spellings):
    (key,) = set(map(category_key, spellings))
    assert key is not None


def test_different_values_have_different_keys():
    values = [
        "007",
        "7",
        "1.1",
        "1.10",
        "cafe",
        "café",
        0,
        False,
        "Na",
        "Nan",
        "None",
        "NULL",
        "N/A",
        "10²",
        "102",
        [1, 2],
        [2, 1],
    ]
    assert len(set(map(category_key, values)) - {None}) == len(values)


@pytest.mark.parametrize("value", [None, "", " ", "NA", " NA ", "nan", "NaN", float("nan"), "#N/A", "<NA>", "\u200b"])
def test_what_tools_write_for_a_missing_value_is_none(value):
    assert category_key(value) is None
    assert subdomains(["law", "art", value]) == ["law", "art", None]


def test_the_label_is_the_most_frequent_spelling_in_any_order():
    for topics in permutations(["law", "law", " LAW ", "Art", "art"]):
        assert Counter(subdomains(topics)) == {"law": 3, "Art": 2}


def test_a_category_that_is_spelt_one_way_keeps_that_spelling():
    assert subdomains(["EU Law", "iOS"]) == ["EU Law", "iOS"]


def test_the_test_split_may_spell_a_category_its_own_way():
    assert subdomains(["Law", "Art", "all"], ["LAW", "art ", "ALL", "sea"]) == ["Law", "Art", "'all'", None]


def test_na_can_be_kept_as_a_name():
    assert subdomains(["NA", "ZA", ""], keep_na=True) == ["NA", "ZA", None]


def test_a_study_has_one_subdomain_for_each_category(study):
    def labelled(examples, topics):
        return tuple(replace(example, fields={"topic": topics[n % len(topics)]}) for n, example in enumerate(examples))

    train = labelled(Toy().train, ["Law", "Law", "law", "Art", "NA"])
    test = labelled(Toy().test, ["LAW", "law", "law", "art", "NA"])
    results = study(dataset=Toy(train, test), axis="field:topic")
    assert {row["tested_on"]: row["count"] for row in results.rows} == {"Law": 6, "Art": 2, "all": 10}
    assert "field:topic:keep_na=true" in " ".join(results.notes)


def test_a_field_that_is_na_throughout_is_refused():
    with pytest.raises(subbench.SubbenchError, match="has a value for the field 'topic'"):
        subdomains(["NA", "NA"])
