"""Verdicts of whole studies, on data that is made to mislead."""

from dataclasses import replace

import pytest
from fakes import Silent, Toy, example, examples

import subbench


def test_a_model_that_never_answers_is_undertrained_however_many_questions_have_no_answer(study):
    def half_unanswerable(prefix):
        return tuple(example(f"{prefix}{n}", 1, **({"answers": ()} if n % 2 else {})) for n in range(200))

    results = study(axis="random", model=Silent(), dataset=Toy(*map(half_unanswerable, ("train", "test"))), seeds=2)
    assert {row["score"] for row in results.rows if row["tested_on"] == "all"} == {50}
    assert {row["verdict"] for row in results.rows} == {"undertrained"}


@pytest.mark.parametrize(("subdomains", "documents"), [(2, "12 titles"), (12, "120 passages")])
def test_a_dozen_titles_are_the_documents_unless_they_are_the_subdomains(tmp_path, subdomains, documents):
    test = [
        replace(one, title=f"title {n % 12}", fields={"part": f"part {n % subdomains}"})
        for n, one in enumerate(examples("test", 120, 0))
    ]
    predictions = {one.id: one.answer.text for one in test}
    results = subbench.eval(test=Toy(test=tuple(test)), predictions=predictions, axis="field:part", out=tmp_path / "s")
    assert f"here {documents}." in " ".join(results.notes)
