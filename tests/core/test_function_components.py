"""A plain function serves as an axis or a model."""

from functools import partial

import pytest
from fakes import Toy, scores

import subbench
from subbench import SubbenchError


def is_long(example):
    return len(example.answer.text.split()) > 1


def number(example):
    return int(example.id.lstrip("traines"))


def first_word(example):
    return example.context.split()[0]


def first_words(context, question, count=1):
    return " ".join(context.split()[:count])


def as_the_first(sample, test, seed):
    return [first_words(example.context, "", len(sample[0].answer.text.split())) for example in test]


def test_categories_are_the_subdomains(study):
    results = study(axis=is_long)
    assert {row["axis"] for row in results.rows} == {"is_long"}
    assert (scores(results)["True", "True"], scores(results)["True", "False"]) == (100, 50)


def test_numbers_are_cut_at_the_median():
    rows = subbench.describe(axis=number, dataset=Toy()).rows
    assert [(row["subdomain"], row["count"]) for row in rows if row["split"] == "train"] == [("low", 50), ("high", 50)]


@pytest.mark.parametrize("workers", [1, 2])
def test_a_function_of_the_sample_is_trained(study, workers):
    results = study(model=as_the_first, workers=workers, metric="f1")
    assert {(row["model"], row["gap"]) for row in results.rows} == {("as_the_first", 50)}


@pytest.mark.parametrize("function", [first_word, first_words, lambda question, context: context.split()[0]])
def test_a_function_of_one_question_is_scored(function, tmp_path):
    results = subbench.eval(model=function, dataset=Toy(), axis="answer_length", metric="f1", out=tmp_path / "store")
    assert [row["score"] for row in results.rows] == [100, 50, 80]


def test_a_changed_function_gets_no_old_cell(tmp_path):
    def on_long(count):
        model = partial(first_words, count=count)
        results = subbench.eval(model=model, dataset=Toy(), axis="answer_length", metric="f1", out=tmp_path / "store")
        return results.rows[1]["score"]

    assert [on_long(1), on_long(3)] == [50, 100]


def test_a_function_of_nothing_is_no_model(study):
    with pytest.raises(SubbenchError, match="must take"):
        study(model=lambda: "answer")


def test_per_example_can_include_the_text(study, tmp_path):
    frame = study().per_example(text=True)
    row = frame[frame["id"] == "test7"].iloc[0]
    assert (row["question"], row["answers"]) == ("What?", ["test7 two three"])
    assert row["context"].startswith("test7 two")
    subbench.publish(tmp_path / "store", to=tmp_path / "copy")
    with pytest.raises(SubbenchError, match="holds no text"):
        subbench.leaderboard(tmp_path / "copy").per_example(text=True)
