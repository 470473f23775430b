"""A study counts and splits each language by its own rules."""

import pytest
from fakes import Toy, example, scores

import subbench
from subbench import Answer, Example, SubbenchError

CHINESE = tuple(
    Example(str(n), "北京大学的图书馆", f"问{n}", (Answer("北京大学的图书馆"[:length], 0),))
    for n, length in enumerate([2, 2, 4, 4, 6, 8, 8])
)


def test_a_test_in_another_language_gets_rules_of_its_own_and_says_so(study):
    results = study(dataset=None, train=Toy(), test=Toy(test=CHINESE, name="chinese"))
    assert {row["tested_on"]: row["count"] for row in results.rows} == {"short": 4, "long": 3, "all": 7}
    assert results.rows[0]["dataset"] == "toy -> chinese"
    assert any("fitted on that split itself" in note for note in results.notes)


def test_a_test_in_the_same_language_keeps_the_training_rules(study):
    other = Toy(test=tuple(example(f"o{n}", words) for n, words in enumerate([1, 4, 5, 5, 6])), name="other")
    results = study(dataset=None, train=Toy(), test=other)
    assert {row["tested_on"]: row["count"] for row in results.rows} == {"short": 1, "long": 4, "all": 5}
    assert scores(results)["short", "short"] == 100


@pytest.mark.parametrize("axis", ["question_word", "question_type"])
def test_an_english_axis_refuses_other_languages(axis):
    with pytest.raises(SubbenchError, match="only English"):
        subbench.describe(axis=axis, test=Toy(test=CHINESE))


@pytest.mark.parametrize("language", ["en", "de", "es", "zh", "ar"])
def test_xquad_has_1190_examples_and_two_fair_halves(data, language):
    rows = subbench.describe(axis="context_length", test=f"xquad:language={language}").rows
    assert sum(row["count"] for row in rows) == 1190
    assert all(0.45 < row["share"] < 0.55 and row["context_length"] > 50 for row in rows)


@pytest.mark.parametrize(
    ("file", "advice"),
    [("de.json.gz", "language=de"), ("ar.json.gz", "look like English"), ("zh.json.gz:language=cn", "language zh")],
)
def test_a_file_is_never_scored_by_another_languages_rules(data, file, advice):
    with pytest.raises(SubbenchError, match=advice):
        subbench.describe(axis="answer_length", test=f"{data}/xquad/xquad.{file}")


@pytest.mark.parametrize(
    ("file", "language"), [("en.json.gz", "en"), ("zh.json.gz", "zh"), ("de.json.gz:language=DE-at", "de")]
)
def test_a_file_is_counted_as_the_built_in_dataset_is(data, file, language):
    from_file, expected = (
        [row["count"] for row in subbench.describe(axis="answer_length", test=spec).rows]
        for spec in (f"{data}/xquad/xquad.{file}", f"xquad:language={language}")
    )
    assert from_file == expected
